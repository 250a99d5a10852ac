"""Rewrites a small `if` on a tensor's value so that it stays in the graph."""

from __future__ import annotations

import ast

from .source import FUNCTIONS, DeclinedError, Edited, Request, Source, is_plain, last_name, require

# These are finite, with a finite gradient, wherever their input is.
TOTAL_FUNCTIONS = {"abs", "clamp", "cos", "gelu", "neg", "relu", "sigmoid", "silu", "sin", "softmax", "tanh"}
TOTAL_FUNCTIONS |= {"zeros_like", "ones_like"}
REDUCTIONS = {"all", "amax", "amin", "any", "item", "max", "mean", "min", "norm", "numel", "sum"}


def is_total(node: ast.expr, functions: set[str]) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Div, ast.Mult)):
        left, right = node.left, node.right
        if isinstance(node.op, ast.Mult) and isinstance(left, ast.Constant):
            left, right = right, left
        return is_total(left, functions) and isinstance(right, ast.Constant)
    if isinstance(node, ast.BinOp):
        is_sum = isinstance(node.op, (ast.Add, ast.Sub))
        return is_sum and is_total(node.left, functions) and is_total(node.right, functions)
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.USub) and is_total(node.operand, functions)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        operands = [node.func.value, *node.args, *(each.value for each in node.keywords)]
        return last_name(node.func) in functions and all(is_total(each, functions) for each in operands)
    return is_plain(node) or (isinstance(node, ast.Constant) and isinstance(node.value, (int, float)))


def names_with_gradient(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Call) and last_name(node.func).endswith("_like"):
        return set()
    if isinstance(node, ast.Name):
        return {node.id}
    return {name for child in ast.iter_child_nodes(node) for name in names_with_gradient(child)}


def require_no_guarded_value(source: Source, test: ast.expr, sides: list[ast.expr]) -> None:
    """What only the other side reads gets a gradient of zero where it got none, and zero times infinity is NaN.

    A branch is often there for just that rare case, which no trial need meet. So such values must come, by harmless
    steps, from what both sides read.
    """
    function = next((each for each in source.ancestors(test) if isinstance(each, FUNCTIONS)), source.tree)
    stores = [node for node in ast.walk(function) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    one, other = map(names_with_gradient, sides)
    checked = one & other
    waiting = one ^ other
    while waiting:
        name = waiting.pop()
        checked.add(name)
        for store in (each for each in stores if each.id == name and each.lineno < test.lineno):
            statement = source.parents[store]
            if not isinstance(statement, ast.Assign):
                raise DeclinedError
            require(is_total(statement.value, TOTAL_FUNCTIONS | REDUCTIONS))
            waiting |= names_with_gradient(statement.value) - checked


def assignment_in(block: list[ast.stmt]) -> tuple[str, ast.expr]:
    """What a block of one statement starts with, "x = " or "return ", and its value."""
    require(len(block) == 1)
    [statement] = block
    if isinstance(statement, ast.Return) and statement.value:
        return "return ", statement.value
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1 and isinstance(statement.targets[0], ast.Name):
        return f"{statement.targets[0].id} = ", statement.value
    raise DeclinedError


def choice(source: Source, test: ast.expr, sides: list[ast.expr]) -> str:
    require(not any(isinstance(node, (ast.BoolOp, ast.Not, ast.NamedExpr)) for node in ast.walk(test)))
    require_no_guarded_value(source, test, sides)
    condition = source.text(test).replace(".item()", "")
    texts = [side.id if isinstance(side, ast.Name) else source.text(side) for side in sides]
    # torch.where computes both sides, and an infinity in the one not taken would make the gradient NaN.
    if all(is_total(side, TOTAL_FUNCTIONS) for side in sides):
        return f"torch.where({condition}, {', '.join(texts)})"
    # The sides of torch.cond must not give back one of their inputs.
    functions = [f"lambda: {text}{'.clone()' if is_plain(side) else ''}" for side, text in zip(sides, texts)]
    return f"torch.cond({condition}, {', '.join(functions)}, ())"


def rewrite_statement(source: Source, branch: ast.If) -> str:
    require(source.text(branch).startswith("if"))
    start, taken = assignment_in(branch.body)
    if branch.orelse:
        other_start, other = assignment_in(branch.orelse)
    elif start == "return ":
        siblings = getattr(source.parents[branch], "body", [])
        require(branch in siblings)
        following = siblings[siblings.index(branch) + 1 :]
        other_start, other = assignment_in(following)
        source.remove(following[0])
    else:
        other_start, other = start, ast.Name(start.removesuffix(" = "))
    require(other_start == start)
    code = start + choice(source, branch.test, [taken, other])
    source.replace(branch, code)
    return code


def trace_branch(request: Request) -> Edited:
    require(request["line"] and request["line"]["is_users"])
    source = Source(request["line"])
    branches = [node for node in ast.walk(source.tree) if isinstance(node, (ast.If, ast.IfExp))]
    found = [node for node in branches if node.test.lineno == request["line"]["line"]]
    require(len(found) == 1)
    [branch] = found
    source.add_imports(["torch"])
    if isinstance(branch, ast.If):
        return Edited(source, [rewrite_statement(source, branch)])
    code = choice(source, branch.test, [branch.body, branch.orelse])
    source.replace(branch, code)
    return Edited(source, [code])

"""Rewrites a small `if` on a tensor's value so that it stays in the graph."""

from __future__ import annotations

import ast

from .source import DeclinedError, Edited, Request, Source, is_plain, last_name, require

# These are finite, with a finite gradient, wherever their input is.
TOTAL_FUNCTIONS = {"abs", "clamp", "cos", "gelu", "neg", "relu", "sigmoid", "silu", "sin", "softmax", "tanh"}
TOTAL_FUNCTIONS |= {"zeros_like", "ones_like"}


def is_total(node: ast.expr) -> bool:
    """torch.where computes both sides, and an infinity in the one not taken would make the gradient NaN."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        return is_total(node.left) and isinstance(node.right, ast.Constant)
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, (ast.Add, ast.Sub, ast.Mult)) and is_total(node.left) and is_total(node.right)
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.USub) and is_total(node.operand)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        operands = [node.func.value, *node.args, *(each.value for each in node.keywords)]
        return last_name(node.func) in TOTAL_FUNCTIONS and all(map(is_total, operands))
    return is_plain(node) or (isinstance(node, ast.Constant) and isinstance(node.value, (int, float)))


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
    condition = source.text(test).replace(".item()", "")
    texts = [side.id if isinstance(side, ast.Name) else source.text(side) for side in sides]
    if all(map(is_total, sides)):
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

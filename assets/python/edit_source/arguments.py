"""Edits of what a call hands to a compiled function."""

from __future__ import annotations

import ast
import itertools
import json
import re
from collections.abc import Callable

from .calls import compiled_calls, definition_of, is_torch_compile
from .source import Edited, Request, Source, is_plain, keyword, position, require

PLAIN_STATEMENTS = (ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return)
# What stands within these may be evaluated never, or many times.
CONDITIONAL = (ast.Lambda, ast.IfExp, ast.BoolOp, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def position_of(argument: Request, request: Request) -> int | None:
    if argument["position"] is not None or not request["callee"]:
        return int(argument["position"]) if argument["position"] is not None else None
    parameters = definition_of(request).args
    names = [each.arg for each in parameters.posonlyargs + parameters.args]
    names = names[1:] if names[:1] in (["self"], ["cls"]) else names
    return names.index(argument["keyword"]) if argument["keyword"] in names else None


def passed_as(call: ast.Call, argument: Request, request: Request) -> tuple[ast.expr, str]:
    """The caller's expression that holds an argument, and what leads from it to the value."""
    name, rest = argument["keyword"], argument["rest"]
    if name and (value := keyword(call, name)):
        return value, rest
    index = position_of(argument, request) if call.args else None
    starred = next((at for at, each in enumerate(call.args) if isinstance(each, ast.Starred)), len(call.args))
    if index is not None and index < starred:
        return call.args[index], rest
    spread = [each.value for each in call.keywords if each.arg is None]
    last = call.args[-1] if call.args else None
    if index is not None and isinstance(last, ast.Starred) and starred == len(call.args) - 1 and not spread:
        return last.value, f"[{index - starred}]{rest}"
    require(name and len(spread) == 1 and starred == len(call.args))
    return spread[0], f'["{name}"]{rest}'


def into_literal(node: ast.expr, rest: str) -> tuple[ast.expr, str]:
    while step := re.match(r'\[(\d+|"[^"]*")\]', rest):
        key = json.loads(step[1])
        items: dict[object, ast.expr] = {}
        if isinstance(node, ast.Dict):
            items = {k.value: value for k, value in zip(node.keys, node.values) if isinstance(k, ast.Constant)}
        elif isinstance(node, (ast.List, ast.Tuple)) and not any(isinstance(e, ast.Starred) for e in node.elts):
            items = dict(enumerate(node.elts))
        if key not in items:
            break
        node, rest = items[key], rest[step.end() :]
    return node, rest


def give_names(source: Source, call: ast.Call, wanted: dict[ast.expr, str]) -> tuple[dict[ast.expr, str], list[str]]:
    """Moves expressions into variables before the statement, with all that is evaluated before them."""
    statement = source.statement_of(call)
    last = max(map(position, wanted))
    moved = dict(wanted)
    for other in source.calls():
        lineage = {other, *source.ancestors(other)}
        is_earlier = statement in lineage and position(other) < last and not lineage & set(moved)
        is_around = any(other in set(source.ancestors(node)) for node in wanted)
        if is_earlier and not is_around and not is_torch_compile(other):
            require(source.parents[other] is call or source.parents[source.parents[other]] is call)
            moved[other] = "argument"
    names: dict[ast.expr, str] = {}
    lines = []
    for node in sorted(moved, key=position):
        require("\n" not in source.text(node))
        names[node] = source.unused_name(moved[node])
        lines.append(f"{names[node]} = {source.text(node)}")
        source.replace(node, names[node])
    return names, lines


def name_for(argument: Request, rest: str) -> str:
    """For the expression from which `rest` leads to the tensor."""
    is_spread = rest.startswith(f'["{argument["keyword"]}"]')
    return "inputs" if is_spread else str(argument["keyword"] or "argument")


def lines_just_before(source: Source, statement: ast.stmt) -> set[str]:
    """Those that an earlier patch may have put there."""
    earlier = (source.line(number) for number in range(statement.lineno - 1, 0, -1))
    return set(itertools.takewhile(lambda line: line.startswith("torch._dynamo."), earlier))


def mark_at_call(source: Source, call: ast.Call, request: Request) -> list[str]:
    statement = source.statement_of(call)
    require(isinstance(statement, PLAIN_STATEMENTS))
    require(not any(isinstance(node, CONDITIONAL) for node in source.ancestors(call)))
    marks = [(*into_literal(*passed_as(call, mark["argument"], request)), mark) for mark in request["marks"]]

    fleeting = {node: name_for(mark["argument"], rest) for node, rest, mark in marks if not is_plain(node)}
    # A tensor that is made anew in each call has no fixed address.
    require(not fleeting or all(mark["dimension"] is not None for _, _, mark in marks))
    names, lines = give_names(source, call, fleeting) if fleeting else ({}, [])
    already_there = lines_just_before(source, statement)
    for node, rest, mark in marks:
        dimension = "" if mark["dimension"] is None else f", {mark['dimension']}"
        line = f"{request['function']}({names.get(node) or source.text(node)}{rest}{dimension})"
        if line not in lines and line not in already_there:
            lines.append(line)
    source.insert_before(statement, lines)
    return lines


def mark_arguments(request: Request) -> Edited:
    source, calls = compiled_calls(request)
    source.add_imports(["torch"])
    lines = [line for call in calls for line in mark_at_call(source, call, request)]
    require(lines)
    return Edited(source, lines)


def wrap_argument(request: Request, wrap: Callable[[str, bool], str]) -> Edited:
    source, calls = compiled_calls(request)
    require(len(calls) == 1)
    node, rest = passed_as(calls[0], request["argument"], request)
    require(not rest)
    is_atom = isinstance(node, (ast.Name, ast.Attribute, ast.Subscript, ast.Call))
    wrapped = wrap(source.text(node), is_atom)
    source.replace(node, wrapped)
    return Edited(source, [wrapped])


def make_contiguous(request: Request) -> Edited:
    return wrap_argument(request, lambda text, is_atom: f"{text}.contiguous()" if is_atom else f"({text}).contiguous()")


def is_only_computed_with(request: Request) -> bool:
    """Whether the number meets nothing but tensors, in arithmetic. Otherwise it might go into what takes no tensor."""
    function = definition_of(request)
    parents = {child: node for node in ast.walk(function) for child in ast.iter_child_nodes(node)}
    name = request["argument"]["keyword"]
    # Beside a tensor of no dimensions, the result would become a double.
    assigned = {node.id for node in ast.walk(function) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}
    tensors = set(request["tensors"]) - assigned
    for use in ast.walk(function):
        if not (isinstance(use, ast.Name) and use.id == name):
            continue
        sum_of_it: ast.AST = use
        while isinstance(parents[sum_of_it], (ast.BinOp, ast.UnaryOp)):
            sum_of_it = parents[sum_of_it]
        others = {node.id for node in ast.walk(sum_of_it) if isinstance(node, ast.Name)} - {name}
        has_more = any(isinstance(node, (ast.Call, ast.Subscript, ast.Attribute)) for node in ast.walk(sum_of_it))
        if not others or others - tensors or has_more or isinstance(parents[sum_of_it], (ast.keyword, ast.Compare)):
            return False
    return True


def pass_as_tensor(request: Request) -> Edited:
    require(request["is_for_trial"] or is_only_computed_with(request))
    dtype = "" if request["is_integer"] else ", dtype=torch.float64"
    edited = wrap_argument(request, lambda text, _: f"torch.tensor({text}{dtype})")
    edited.source.add_imports(["torch"])
    return edited

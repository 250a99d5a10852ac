"""Edits wherever the program assigns a value that compiled code reads: an attribute, an item or a variable."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator

from .source import Edited, Request, Source, require, sources_of


def is_wanted(target: ast.expr, variable: Request) -> bool:
    if variable["holder"] == "attribute":
        return isinstance(target, ast.Attribute) and target.attr == variable["name"]
    if variable["holder"] == "item":
        return isinstance(target, ast.Subscript) and ast.unparse(target.slice) == repr(variable["name"])
    return isinstance(target, ast.Name) and target.id == variable["name"]


def assignments(source: Source, variable: Request) -> Iterator[tuple[ast.stmt, ast.expr, ast.expr]]:
    """The statement, its target and its value."""
    for node in ast.walk(source.tree):
        if not isinstance(node, (ast.Assign, ast.AnnAssign)) or not node.value:
            continue
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        pairs = [(target, node.value)]
        if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
            pairs = list(zip(target.elts, node.value.elts))
        for each, value in pairs:
            if is_wanted(each, variable) and ast.unparse(value) != "None":
                yield node, each, value


def literal_items(source: Source, variable: Request) -> list[ast.expr]:
    dictionaries = [node for node in ast.walk(source.tree) if isinstance(node, ast.Dict)]
    items = [item for node in dictionaries for item in zip(node.keys, node.values)]
    wanted = repr(variable["name"]) if variable["holder"] == "item" else None
    return [value for key, value in items if key and ast.unparse(key) == wanted]


def plain_reads(source: Source, request: Request) -> Iterator[ast.expr]:
    """Where the callers of compiled code read the value too, as to log it or to save it."""

    def scope_of(node: ast.AST) -> ast.AST:
        return next(each for each in source.ancestors(node) if isinstance(each, (ast.FunctionDef, ast.Module)))

    lines = {place["line"] for place in request["callers"] if os.path.realpath(place["path"]) == source.path}
    scopes = {scope_of(call) for call in source.calls() if call.lineno in lines}
    rewritten = {statement for statement, _, _ in assignments(source, request["variable"])}
    for node in ast.walk(source.tree):
        if not isinstance(node, (ast.Attribute, ast.Subscript)) or not isinstance(node.ctx, ast.Load):
            continue
        if not is_wanted(node, request["variable"]) or scope_of(node) not in scopes:
            continue
        # A namesake that is called or looked into, such as `optimizer.step`, is no number.
        parent = source.parents[node]
        is_called = isinstance(parent, ast.Call) and parent.func is node
        is_looked_into = isinstance(parent, (ast.Attribute, ast.Subscript)) and parent.value is node
        if not is_called and not is_looked_into and source.statement_of(node) not in rewritten:
            yield node


def keep_in_tensor(request: Request) -> Edited:
    before, after = "torch.as_tensor(", ")" if request["is_integer"] else ", dtype=torch.float64)"
    sources = sources_of(request)
    code = []
    for source in sources:
        found = [(source.text(target), value) for _, target, value in assignments(source, request["variable"])]
        found += [(repr(request["variable"]["name"]), value) for value in literal_items(source, request["variable"])]
        for target, value in found:
            source.wrap(value, before, after)
            code.append(f"{target} = {before}{source.text(value)}{after}")
        for read in plain_reads(source, request):
            source.wrap(read, "int(" if request["is_integer"] else "float(", ")")
        if found:
            source.add_imports(["torch"])
    require(code)
    return Edited(sources[0], code, others=sources[1:])


def mark_static(request: Request) -> Edited:
    sources = sources_of(request)
    found = [(source, *each) for source in sources for each in assignments(source, request["variable"])]
    require(len(found) == 1)  # A tensor that is assigned again has no fixed address.
    [(source, statement, target, _)] = found
    line = f"torch._dynamo.mark_static_address({source.text(target)})"
    source.add_imports(["torch"])
    source.insert_after(statement, [line])
    return Edited(source, [line])

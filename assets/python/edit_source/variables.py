"""Edits wherever the program assigns a value that compiled code reads: an attribute, an item or a variable."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator

from .project import functions_reached_from, other_sources
from .source import FUNCTIONS, Edited, Request, Source, require, sources_of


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


def reads(source: Source, variable: Request) -> Iterator[ast.expr]:
    """Those that would see a tensor where they saw a number."""
    rewritten = {statement for statement, _, _ in assignments(source, variable)}
    for node in ast.walk(source.tree):
        if not isinstance(node, (ast.Attribute, ast.Subscript, ast.Name)) or not isinstance(node.ctx, ast.Load):
            continue
        if not is_wanted(node, variable):
            continue
        # A namesake that is called or looked into, such as `optimizer.step`, is no number.
        parent = source.parents[node]
        is_called = isinstance(parent, ast.Call) and parent.func is node
        is_looked_into = isinstance(parent, (ast.Attribute, ast.Subscript)) and parent.value is node
        if not is_called and not is_looked_into and source.statement_of(node) not in rewritten:
            yield node


def scopes_of(source: Source, node: ast.AST) -> list[ast.AST]:
    """The innermost first."""
    return [each for each in source.ancestors(node) if isinstance(each, (*FUNCTIONS, ast.Module))]


def is_parameter(source: Source, read: ast.expr) -> bool:
    functions = [scope for scope in scopes_of(source, read) if isinstance(scope, FUNCTIONS)]
    parameters = [node.arg for each in functions for node in ast.walk(each.args) if isinstance(node, ast.arg)]
    return isinstance(read, ast.Name) and read.id in parameters


def uncompiled_reads(source: Source, request: Request, compiled: set[ast.AST]) -> Iterator[ast.expr]:
    """Where other code reads the value too, as to log it or to save it. A read that may be a namesake's declines."""
    lines = {place["line"] for place in request["callers"] if os.path.realpath(place["path"]) == source.path}
    calls = [call for call in source.calls() if call.lineno in lines]
    callers = {scopes_of(source, call)[0] for call in calls}
    arguments = {node for call in calls for node in ast.walk(call) if isinstance(node, ast.Name)}
    assigned = {ast.unparse(target) for _, target, _ in assignments(source, request["variable"])}
    for read in reads(source, request["variable"]):
        scopes = scopes_of(source, read)
        if read in arguments or (scopes[0] not in callers and compiled.intersection(scopes)):
            continue
        if scopes[0] not in callers and is_parameter(source, read):
            continue
        require(scopes[0] in callers or ast.unparse(read) in assigned)
        yield read


def keep_in_tensor(request: Request) -> Edited:
    before, after = "torch.as_tensor(", ")" if request["is_integer"] else ", dtype=torch.float64)"
    variable = request["variable"]
    sources = sources_of(request)
    others = [] if variable["holder"] == "name" else other_sources(sources, variable["name"])
    compiled = functions_reached_from(request["callee"]["function"] if request["callee"] else "", sources + others)
    require(not any(any(uncompiled_reads(other, request, compiled)) for other in others))
    code = []
    for source in sources:
        found = [(source.text(target), value) for _, target, value in assignments(source, variable)]
        found += [(repr(variable["name"]), value) for value in literal_items(source, variable)]
        for target, value in found:
            source.wrap(value, before, after)
            code.append(f"{target} = {before}{source.text(value)}{after}")
        for read in uncompiled_reads(source, request, compiled):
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

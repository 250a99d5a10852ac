"""Finds the call of a compiled function, its definition, and the line that compiles it."""

from __future__ import annotations

import ast
import builtins
import re

from .source import FUNCTIONS, DeclinedError, Request, Source, last_name, require


def is_torch_compile(node: ast.expr) -> bool:
    return ast.unparse(node.func if isinstance(node, ast.Call) else node) == "torch.compile"


def is_module_compile(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.attr == "compile" and not call.args


def compile_calls(source: Source) -> list[ast.Call]:
    return [call for call in source.calls() if is_torch_compile(call) or is_module_compile(call)]


def names_compiled_by(source: Source, call: ast.Call) -> list[str]:
    parent = source.parents[call]
    if isinstance(parent, FUNCTIONS):
        return [parent.name]
    if isinstance(parent, ast.Assign):
        return [ast.unparse(target).removesuffix(".forward") for target in parent.targets]
    return [ast.unparse(call.func.value)] if isinstance(call.func, ast.Attribute) and is_module_compile(call) else []


def calls_on_line(source: Source, line: int) -> list[ast.Call]:
    calls = [call for call in source.calls() if call.lineno <= line <= (call.end_lineno or 0)]
    return [call for call in calls if not is_torch_compile(call)]


def compiled_names(source: Source) -> set[str]:
    functions = [node for node in ast.walk(source.tree) if isinstance(node, FUNCTIONS)]
    decorated = {node.name for node in functions if any(map(is_torch_compile, node.decorator_list))}
    return decorated | {name for call in compile_calls(source) for name in names_compiled_by(source, call)}


def calls_of_function(source: Source, function: str) -> list[ast.Call]:
    """Those that go into a function of that name through torch.compile, and are in no compiled function themselves."""
    sites = [site for site in compile_calls(source) if site.args and last_name(site.args[0]) == function]
    names = {name for site in sites for name in names_compiled_by(source, site)} | (compiled_names(source) & {function})
    compiled = compiled_names(source) | {last_name(site.args[0]) for site in compile_calls(source) if site.args}
    calls = [call for call in source.calls() if call.func in sites or ast.unparse(call.func) in names]
    require(not any(getattr(outer, "name", "") in compiled for call in calls for outer in source.ancestors(call)))
    return calls


def compiled_calls(request: Request) -> tuple[Source, list[ast.Call]]:
    """The call that went into the compiled function; or, where the trace has lost its line, all that could."""
    source = Source(request["callers"][0])
    on_line = calls_on_line(source, request["callers"][0]["line"])
    if not request["knows_caller"]:
        require(request["callee"])
        calls = calls_of_function(source, request["callee"]["function"])
        require(calls)
        return source, [call for call in calls if call in on_line] or calls

    names = compiled_names(source)

    def is_known(call: ast.Call) -> bool:
        return is_torch_compile(call.func) or ast.unparse(call.func) in names

    def could_be_it(call: ast.Call) -> bool:
        root = re.split(r"\W", ast.unparse(call.func))[0]
        return root != "torch" and not hasattr(builtins, root) and bool(call.args or call.keywords)

    found = list(filter(is_known, on_line)) or list(filter(could_be_it, on_line))
    require(len(found) == 1)
    return source, found


def compile_site(request: Request) -> tuple[Source, ast.Call]:
    """The call of torch.compile that made the compiled function."""
    everywhere: dict[tuple[str, int], tuple[Source, ast.Call]] = {}
    for caller in request["callers"]:
        source = Source(caller)
        calls = calls_on_line(source, caller["line"])
        called = {ast.unparse(call.func).removesuffix(".generate") for call in calls}
        sites = compile_calls(source)
        on_line = [site for site in sites if site.lineno <= caller["line"] <= (site.end_lineno or 0)]
        called |= {request["callee"]["function"]} if request["callee"] else set()
        found = on_line or [site for site in sites if called & set(names_compiled_by(source, site))]
        if len(found) == 1:
            return source, found[0]
        everywhere |= {(source.path, site.lineno): (source, site) for site in sites}
    require(len(everywhere) == 1)
    return next(iter(everywhere.values()))


def definition_of(request: Request) -> ast.FunctionDef | ast.AsyncFunctionDef:
    callee = request["callee"]
    require(callee)
    functions = [node for node in ast.walk(Source(callee).tree) if isinstance(node, FUNCTIONS)]
    namesakes = [node for node in functions if node.name == callee["function"]]
    for node in namesakes:
        first_line = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        if len(namesakes) == 1 or first_line <= callee["line"] <= node.lineno:
            return node
    raise DeclinedError

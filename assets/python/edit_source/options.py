"""Edits of the options that torch.compile is given."""

from __future__ import annotations

import ast
import re

from .calls import compile_site, definition_of, is_torch_compile
from .source import DeclinedError, Edited, Request, Source, keyword, require

AUTOTUNING_SWITCH = r"(max_autotune(_gemm|_pointwise)?|coordinate_descent_tuning)'?$"


def switches_in(source: Source, pattern: str) -> list[tuple[ast.expr, ast.expr]]:
    """The settings and the items of dictionaries that the program sets to True, with those values."""
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for node in ast.walk(source.tree):
        if isinstance(node, ast.Assign) and "config." in ast.unparse(node.targets[0]):
            pairs.append((node.targets[0], node.value))
        elif isinstance(node, ast.Dict):
            pairs += [(key, value) for key, value in zip(node.keys, node.values) if key]
    return [pair for pair in pairs if re.search(pattern, ast.unparse(pair[0])) and ast.unparse(pair[1]) == "True"]


def switch_off(request: Request, other_modes: dict[str, str], switches: str) -> Edited:
    try:
        source, site = compile_site(request)
        line, mode = site.lineno, keyword(site, "mode")
    except DeclinedError:  # A bare decorator has no options, but the program may have settings.
        source, line, mode = Source(request["callers"][-1]), 0, None
    code = []
    if isinstance(mode, ast.Constant) and isinstance(mode.value, str) and mode.value in other_modes:
        source.replace(mode, f'"{other_modes[mode.value]}"')
        code.append(f'mode="{other_modes[mode.value]}"')
    for name, value in switches_in(source, switches):
        source.replace(value, "False")
        code.append(f"{source.text(name)}{':' if isinstance(name, ast.Constant) else ' ='} False")
    return Edited(source, code, line)


def drop_autotuning(request: Request) -> Edited:
    modes = {"max-autotune": "reduce-overhead", "max-autotune-no-cudagraphs": "default"}
    return switch_off(request, modes, AUTOTUNING_SWITCH)


def drop_cuda_graphs(request: Request) -> Edited:
    modes = {"max-autotune": "max-autotune-no-cudagraphs", "reduce-overhead": "default"}
    return switch_off(request, modes, r"triton\.cudagraphs'?$")


def bare_decorator(request: Request) -> ast.expr | None:
    try:
        decorators = definition_of(request).decorator_list
    except DeclinedError:
        return None
    return next((each for each in decorators if is_torch_compile(each) and not isinstance(each, ast.Call)), None)


def make_dynamic(request: Request) -> Edited:
    if decorator := bare_decorator(request):
        source = Source(request["callee"])
        source.wrap(decorator, "", "(dynamic=True)")
        return Edited(source, ["dynamic=True"])

    source, site = compile_site(request)
    given = [*site.args, *(each.value for each in site.keywords)]
    if value := keyword(site, "dynamic"):
        require(ast.unparse(value) != "True")
        source.replace(value, "True")
    elif given:
        source.wrap(given[-1], "", ", dynamic=True")
    else:
        source.replace(site, f"{source.text(site.func)}(dynamic=True)")
    return Edited(source, ["dynamic=True"])

"""Edits of where compiling begins: at each block of a model, or at the whole."""

from __future__ import annotations

import ast
import re

from .calls import calls_on_line, compile_calls, compile_site, is_torch_compile
from .project import other_sources
from .source import FUNCTIONS, DeclinedError, Edited, Request, Source, is_plain, require, sources_of


def options_of(source: Source, site: ast.Call) -> list[str]:
    require(all(each.arg for each in site.keywords) and len(site.args) <= 1)
    return [f"{each.arg}={source.text(each.value)}" for each in site.keywords]


def compiling(module: str, options: list[str], is_pytorchs: bool) -> str:
    """`Module.compile` makes no graph of a `forward` that is PyTorch's own, such as Sequential's."""
    if is_pytorchs:
        return f"{module}.forward = torch.compile({', '.join([f'{module}.forward', *options])})"
    return f"{module}.compile({', '.join(options)})"


def breaks_copies(request: Request, source: Source) -> bool:
    """A copy of the model would go on calling the original's `forward`."""
    return bool(request["is_pytorchs"] and re.search(rb"deepcopy|AveragedModel", source.data))


def loop_over_blocks(request: Request) -> list[str]:
    tests = [f'type(module).__name__ == "{request["class_name"]}"']
    if request["is_pytorchs"]:
        tests.append("module is not model")
    loop = "for module in model.modules():"
    if request["parent"] is not None:
        loop = "for name, module in model.named_modules():"
        tests.insert(0, f'name.rpartition(".")[0] == "{request["parent"]}"')
    return [f"    {loop}", f"        if {' and '.join(tests)}:"]


def compile_blocks(request: Request) -> Edited:
    source, site = compile_site(request)
    unpatched = Edited(source, [], site.lineno)
    statement = source.statement_of(site)
    # CUDA graphs of single blocks overwrite each other's outputs.
    uses_cuda_graphs = re.search(r"""reduce-overhead|max-autotune['"]|cudagraphs['"]: True""", source.text(site))
    has_plain_options = all(each.arg for each in site.keywords) and len(site.args) <= 1
    if uses_cuda_graphs or breaks_copies(request, source) or not has_plain_options or isinstance(statement, FUNCTIONS):
        return unpatched

    assert isinstance(site.func, ast.Attribute)
    model = site.args[0] if site.args else site.func.value
    replaced: ast.expr | ast.stmt = site
    if isinstance(model, ast.Attribute) and model.attr == "forward":
        if not (isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == ast.unparse(model)):
            return unpatched
        model, replaced = model.value, statement

    ending = ["    return model"]
    if is_torch_compile(site) and replaced is site:
        ending = [
            '    # The wrapper that torch.compile gave, so that checkpoints keep "_orig_mod." in their keys.',
            "    return torch.compiler.disable(model)",
        ]
    helper = source.unused_name("compile_blocks")
    definition = [
        f"def {helper}(model, **options):",
        *loop_over_blocks(request),
        f"            {compiling('module', ['**options'], request['is_pytorchs'])}",
        *ending,
    ]
    setting = [request["setting"]] if request["setting"] else []
    call = f"{helper}({', '.join([source.text(model), *options_of(source, site)])})"
    source.insert_at(source.line_after_imports(), ["", *setting] if setting else [])
    source.define(definition)
    source.replace(replaced, call)
    return Edited(source, [*setting, *definition, "", call], site.lineno)


def mark_region(request: Request) -> Edited:
    for source in sources_of(request):
        classes = [node for node in ast.walk(source.tree) if isinstance(node, ast.ClassDef)]
        members = [member for node in classes if node.name == request["class_name"] for member in node.body]
        found = [node for node in members if isinstance(node, ast.FunctionDef) and node.name == "forward"]
        if len(found) == 1 and not found[0].decorator_list:
            source.add_imports(["torch"])
            source.insert_before(found[0], ["@torch.compiler.nested_compile_region"])
            return Edited(source, ["@torch.compiler.nested_compile_region", source.line(found[0].lineno)])
    raise DeclinedError


def take_back(source: Source, site: ast.Call) -> None:
    """Leaves the program as if that call had compiled nothing."""
    statement = source.statement_of(site)
    assert isinstance(site.func, ast.Attribute)
    require(not isinstance(statement, FUNCTIONS))
    block = site.args[0] if site.args else site.func.value
    loop = source.parents[statement]
    is_alone = isinstance(statement, (ast.Expr, ast.Assign)) and statement.value is site
    makes_block = any(isinstance(node, ast.Call) for node in ast.walk(block))
    if is_alone and not makes_block and isinstance(loop, ast.For) and loop.body == [statement] and not loop.orelse:
        source.remove(loop)
    elif is_torch_compile(site):
        source.replace(site, source.text(block))
    else:
        require(is_alone)
        source.remove(statement)


def model_called_by_job(request: Request) -> tuple[Source, str, ast.stmt]:
    """Its file, its name, and the statement that gives it that name last."""
    callers = request["callers"]
    within_model = [number for number, caller in enumerate(callers) if caller["function"] == "forward"]
    outside = callers[within_model[-1] + 1 :] if within_model else callers
    require(outside)
    source = Source(outside[0])
    called = [call.func for call in calls_on_line(source, outside[0]["line"]) if is_plain(call.func)]
    names = {ast.unparse(function).removesuffix(".generate") for function in called}
    assigned = [node for node in ast.walk(source.tree) if isinstance(node, ast.Assign)]
    found = {ast.unparse(node.targets[0]): node for node in sorted(assigned, key=lambda node: node.lineno)}
    require(len(names & found.keys()) == 1)
    [name] = names & found.keys()
    return source, name, found[name]


def saves_or_loads(sources: list[Source]) -> bool:
    words = ("state_dict", "_orig_mod", "save_pretrained", "torch.save")
    return any(other_sources(sources, word) or any(word in each.whole for each in sources) for word in words)


def compile_whole(request: Request) -> Edited:
    source, model, statement = model_called_by_job(request)
    require(not breaks_copies(request, source))
    others = [other for other in sources_of(request) if other.path != source.path]
    sites = [(each, site) for each in (source, *others) for site in compile_calls(each)]
    require(len(sites) == 1)
    [(holder, site)] = sites
    # A block's wrapper is part of the keys of a checkpoint.
    require(not (is_torch_compile(site) and saves_or_loads([source, *others])))
    take_back(holder, site)
    line = compiling(model, options_of(holder, site), request["is_pytorchs"])
    source.insert_after(statement, [line])
    return Edited(source, [line], others=others)

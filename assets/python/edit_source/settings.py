"""Edits of PyTorch's settings."""

from __future__ import annotations

import ast
import re

from .source import Edited, Request, Source, require, sources_of

PASS_WITH_IDENTITY = """\
class {name}(CustomGraphPass):
    \"\"\"A pass that the cache can tell from others, by the text of its file.\"\"\"

    def __init__(self, function):
        self.function = function

    def __call__(self, graph):
        return self.function(graph)

    def uuid(self):
        return get_hash_for_files((self.function.__code__.co_filename,), extra=self.function.__qualname__)"""


def add_setting(request: Request) -> Edited:
    source = Source(request["callers"][-1])
    lines = request["code"].split("\n")
    new_lines = []
    for line in lines:
        setters = setters_of(source, line)
        for setter in setters:
            source.replace(setter, line)
        if not setters:
            new_lines.append(line)
    require(not new_lines or not request["only_in_place"])
    source.add_imports(request["imports"])
    if new_lines:
        source.insert_at(source.line_after_imports(), ["", *new_lines])
    return Edited(source, lines)


def setters_of(source: Source, line: str) -> list[ast.stmt]:
    """The program's own statements that would undo this line."""
    wanted = ast.parse(line).body[0]
    statements = [node for node in ast.walk(source.tree) if isinstance(node, (ast.Assign, ast.Expr))]
    if isinstance(wanted, ast.Assign):
        name = "config." + ast.unparse(wanted.targets[0]).split(".config.")[-1]
        return [s for s in statements if isinstance(s, ast.Assign) and ast.unparse(s.targets[0]).endswith(name)]
    function = line.split("(")[0]
    return [s for s in statements if ".set_" in function and ast.unparse(s).startswith(function + "(")]


def pass_in(node: ast.AST) -> ast.expr | None:
    """The function that a statement, a keyword or a dictionary of options names as a pass."""
    pairs: list[tuple[str, ast.expr]] = []
    if isinstance(node, ast.Assign):
        pairs = [(ast.unparse(node.targets[0]), node.value)]
    elif isinstance(node, ast.keyword):
        pairs = [(node.arg or "", node.value)]
    elif isinstance(node, ast.Dict):
        pairs = [(ast.unparse(key), value) for key, value in zip(node.keys, node.values) if key]
    passes = [value for name, value in pairs if re.search(r"(_grad|joint)_custom_(pre_|post_)?pass'?$", name)]
    return next((value for value in passes if isinstance(value, (ast.Name, ast.Attribute, ast.Lambda))), None)


def identify_passes(request: Request) -> Edited:
    sources = sources_of(request)
    code = []
    for source in sources:
        passes = [found for node in ast.walk(source.tree) if (found := pass_in(node))]
        if not passes:
            continue
        name = source.unused_name("CachedPass")
        imports = "from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files"
        source.insert_at(source.line_after_imports(), [imports])
        source.define(PASS_WITH_IDENTITY.format(name=name).split("\n"))
        for function in passes:
            source.wrap(function, f"{name}(", ")")
            code.append(f"{name}({source.text(function)})")
    require(code)
    return Edited(sources[0], code, others=sources[1:])

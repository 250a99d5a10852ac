"""What else the program has: a patch that changes a value's type concerns code that no trial need reach."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator
from pathlib import Path

from .source import FUNCTIONS, Source, last_name

MAX_FILES = 300


@functools.cache
def imports_in(path: Path) -> list[tuple[int, list[str]]]:
    """Of each name, its number of leading dots and its parts."""
    imports = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name.split(".")) for alias in node.names]
        if isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            imports += [(node.level, [*module, alias.name]) for alias in node.names]
    return imports


def imported_files(path: Path, folders: set[Path]) -> Iterator[Path]:
    """Those below one of `folders`, with the packages on the way to them."""
    for dots, parts in imports_in(path):
        starts = list(path.parents)[dots - 1 : dots] if dots else folders
        modules = [start.joinpath(*parts[:count]) for start in starts for count in range(1, len(parts) + 1)]
        files = [file for module in modules for file in (module.with_suffix(".py"), module / "__init__.py")]
        yield from (file.resolve() for file in files if file.is_file())


def other_sources(sources: list[Source], word: str) -> list[Source]:
    """The user's files with that word that `sources` import, directly or not. The nearest count."""
    named = [Path(source.path) for source in sources]
    folders = {path.parent for path in named}
    folders |= {package.parent for package in folders if (package / "__init__.py").is_file()}
    paths = list(named)
    for path in paths:  # The list grows.
        if len(paths) < MAX_FILES:
            paths += sorted(set(imported_files(path, folders)) - set(paths))
    wanted = [str(path) for path in paths[len(named) :] if word.encode() in path.read_bytes()]
    return [Source({"path": path, "recorded": path}) for path in wanted]


def functions_reached_from(name: str, sources: list[Source]) -> set[ast.AST]:
    """By their names alone. To call a module is to call some `forward`."""
    functions = [node for source in sources for node in ast.walk(source.tree) if isinstance(node, FUNCTIONS)]
    names = {name, "forward", "__call__"}
    reached: set[ast.AST] = set()
    while found := [each for each in functions if each.name in names and each not in reached]:
        reached.update(found)
        names.update(last_name(node.func) for each in found for node in ast.walk(each) if isinstance(node, ast.Call))
    return reached

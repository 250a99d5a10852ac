"""A file of the user's, the changes that are to be made to it, and the patch that they give."""

from __future__ import annotations

import ast
import codecs
import difflib
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

Request = dict[str, Any]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

# The files that `kcache fix` has changed so far, with the `original` and the `text` of each.
rewrites: dict[str, dict[str, str]] = {}


class DeclinedError(Exception):
    pass


def require(condition: object) -> None:
    if not condition:
        raise DeclinedError


class Source:
    """A file, and the changes that are to be made to it."""

    def __init__(self, place: Request) -> None:
        self.path: str = os.path.realpath(place["path"])
        self.recorded: str = place["recorded"]
        if self.path in rewrites:
            self.original, self.whole = rewrites[self.path]["original"], rewrites[self.path]["text"]
        else:
            with open(self.path, encoding="utf-8", newline="") as file:
                self.original = self.whole = file.read()
        whole = self.whole.encode()
        self.mark = codecs.BOM_UTF8 if whole.startswith(codecs.BOM_UTF8) else b""
        self.data = whole[len(self.mark) :]
        self.tree = ast.parse(self.data.decode())
        self.lines = self.data.splitlines(keepends=True)
        self.newline = "\r\n" if b"\r\n" in self.data else "\n"
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self.changes: list[tuple[int, int, str]] = []
        self.new_imports: list[str] = []

    def start_of_line(self, number: int) -> int:
        return sum(map(len, self.lines[: number - 1]))

    def span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        end = self.start_of_line(node.end_lineno or 0) + (node.end_col_offset or 0)
        return self.start_of_line(node.lineno) + node.col_offset, end

    def text(self, node: ast.expr | ast.stmt) -> str:
        start, end = self.span(node)
        return self.data[start:end].decode()

    def line(self, number: int) -> str:
        return self.lines[number - 1].decode().strip()

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in self.ancestors(node) if isinstance(each, ast.stmt))

    def calls(self) -> list[ast.Call]:
        return sorted((node for node in ast.walk(self.tree) if isinstance(node, ast.Call)), key=position)

    def unused_name(self, wanted: str) -> str:
        taken = self.data.decode() + " ".join(text for _, _, text in self.changes)
        while re.search(rf"\b{wanted}\b(?!=)", taken):
            wanted += "_"
        return wanted

    def replace(self, node: ast.expr | ast.stmt, text: str) -> None:
        self.changes.append((*self.span(node), text))

    def wrap(self, node: ast.expr, before: str, after: str) -> None:
        """Wraps may nest, if the outer one comes first."""
        start, end = self.span(node)
        self.changes.append((start, start, before))
        self.changes.insert(0, (end, end, after))

    def insert_at(self, number: int, lines: list[str], indent: str = "") -> None:
        start = self.start_of_line(number)
        require(start == 0 or self.data[start - 1 : start] == b"\n")
        self.changes.append((start, start, "".join((indent + line).rstrip() + self.newline for line in lines)))

    def indent_of(self, statement: ast.stmt) -> str:
        indent = self.lines[statement.lineno - 1][: statement.col_offset].decode()
        require(not indent.strip())
        return indent

    def insert_before(self, statement: ast.stmt, lines: list[str]) -> None:
        self.insert_at(statement.lineno, lines, self.indent_of(statement))

    def insert_after(self, statement: ast.stmt, lines: list[str]) -> None:
        self.insert_at(last_line(statement) + 1, lines, self.indent_of(statement))

    def define(self, lines: list[str]) -> None:
        """A function or class of the patch's own, after the imports."""
        self.insert_at(self.line_after_imports(), ["", "", *lines, ""])

    def line_after_imports(self) -> int:
        """After the imports among which PyTorch's stands, since a program may set variables before those."""
        body = self.tree.body
        first = next((index for index, node in enumerate(body) if imported_roots(node) & {"torch"}), None)
        if first is None:
            require(b"environ" not in self.data)
            first = next((index for index, node in enumerate(body) if imported_roots(node)), None)
        if first is None:
            raise DeclinedError
        while first + 1 < len(body) and imported_roots(body[first + 1]):
            first += 1
        return (body[first].end_lineno or 0) + 1

    def add_imports(self, modules: list[str]) -> None:
        limit = self.line_after_imports()
        imports = [node for node in self.tree.body if isinstance(node, ast.Import) and node.lineno < limit]
        known = [alias.name + "." for node in imports for alias in node.names if not alias.asname]
        known += [module + "." for module in self.new_imports]
        missing = [module for module in modules if not any(name.startswith(module + ".") for name in known)]
        if missing:
            self.new_imports += missing
            self.insert_at(limit, [f"import {module}" for module in missing])

    def remove(self, statement: ast.stmt) -> None:
        """A block that would be left empty gets a `pass`."""
        parent = self.parents[statement]
        if any(getattr(parent, block, None) == [statement] for block in ("body", "orelse", "finalbody")):
            self.replace(statement, "pass")
            return
        self.indent_of(statement)
        self.changes.append((self.start_of_line(statement.lineno), self.start_of_line(last_line(statement) + 1), ""))

    def changed_text(self) -> str:
        changed = self.data
        for start, end, text in reversed(sorted(self.changes, key=lambda change: change[:2])):
            changed = changed[:start] + text.encode() + changed[end:]
        ast.parse(changed)
        return (self.mark + changed).decode()


def unified_diff(name: str, before: str, after: str) -> str:
    old, new = (re.findall(r".*\n|.+", text) for text in (before, after))
    lines = difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", n=2)
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


class Edited:
    """What an edit gives: the file, its new code for people to read, and the line that it is about, if not the call."""

    def __init__(self, source: Source, code: list[str], line: int = 0, others: Sequence[Source] = ()) -> None:
        self.source = source
        self.code = code
        self.line = line
        self.changed = [each for each in (source, *others) if each.changes]

    def patches(self, root: str) -> dict[str, object]:
        """The patch of this edit, and that of this edit after those that were made before."""

        def name_of(path: str) -> str:
            return os.path.relpath(path, os.path.realpath(root))

        if not self.changed or any(name_of(each.path).startswith("..") for each in self.changed):
            return {}
        files = rewrites | {
            each.path: {"original": each.original, "text": each.changed_text()} for each in self.changed
        }
        own = [unified_diff(name_of(each.path), each.whole, each.changed_text()) for each in self.changed]
        whole = [unified_diff(name_of(path), file["original"], file["text"]) for path, file in sorted(files.items())]
        return {"patch": "".join(own), "whole_patch": "".join(whole), "rewrites": files}

    def answer(self, root: str) -> dict[str, object]:
        source = self.source
        place = {"file": source.recorded, "line": self.line, "code": source.line(self.line)} if self.line else None
        return {"code": "\n".join(self.code), "place": place, **self.patches(root)}


def sources_of(request: Request) -> list[Source]:
    """Each of the user's files that the request names, once."""
    places = [place for place in (request["line"], request["callee"], *request["callers"]) if place]
    return [Source(place) for place in {place["path"]: place for place in places if place["is_users"]}.values()]


def last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def position(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def imported_roots(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import):
        return {alias.name.split(".")[0] for alias in node.names}
    return {(node.module or ".").split(".")[0]} if isinstance(node, ast.ImportFrom) else set()


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((each.value for each in call.keywords if each.arg == name), None)


def last_name(node: ast.expr) -> str:
    return ast.unparse(node).split(".")[-1]


def is_plain(node: ast.expr) -> bool:
    """Whether to evaluate it twice does nothing and gives the same object."""
    if isinstance(node, ast.Subscript):
        has_text_key = isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
        return has_text_key and is_plain(node.value)
    return is_plain(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)

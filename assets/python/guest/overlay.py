"""Makes Python read patched copies in place of some of the job's files, under those files' own names."""

from __future__ import annotations

import io
import os
import sys
import tokenize
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

stand_ins: dict[str, str] = {}


def stand_in_for(path: Any) -> Any:  # noqa: ANN401
    return stand_ins.get(os.path.realpath(path), path) if isinstance(path, (str, os.PathLike)) else path


def note_use(copy: str) -> None:
    """A job may read a file in a way of its own, as pytest does. Its trial must then not count."""
    with open(copy + ".used", "w"):
        pass


def compiled_copy(path: str) -> CodeType:
    copy = stand_in_for(path)
    note_use(copy)
    with open(copy, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)


def redirect_reads() -> None:
    get_code, open_code, open_source = SourceFileLoader.get_code, io.open_code, tokenize.open

    def get_patched_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        is_patched = stand_in_for(loader.path) != loader.path
        return compiled_copy(loader.path) if is_patched else get_code(loader, name)

    def open_patched_code(path: str) -> object:
        copy = stand_in_for(path)
        if copy != path:
            note_use(copy)
        return open_code(copy)

    setattr(SourceFileLoader, "get_code", get_patched_code)  # noqa: B010
    vars(io)["open_code"] = open_patched_code  # For runpy, and so for multiprocessing's children.
    vars(tokenize)["open"] = lambda path: open_source(stand_in_for(path))  # For tracebacks and `inspect`.


def start_again_without_script() -> None:
    """The interpreter reads its script in C, which nothing here can redirect."""
    with open("/proc/self/cmdline", "rb") as file:
        words = [os.fsdecode(word) for word in file.read().split(b"\0")[:-1]]
    flags = words[1 : -len(sys.argv)]
    code = f"__import__('sys').modules['{__name__}'].run_script()"
    os.execv(sys.executable, [sys.executable, *flags, "-c", code, *sys.argv])


def run_script() -> None:
    del sys.argv[0]
    path = os.path.abspath(sys.argv[0])
    if sys.path[0] == "":
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    names = vars(sys.modules["__main__"])
    names.update(__file__=path, __loader__=SourceFileLoader("__main__", path))
    exec(compiled_copy(path), names)


def start(copies: dict[str, str]) -> None:
    if not copies:
        return
    stand_ins.update(copies)
    if stand_in_for(sys.argv[0]) != sys.argv[0]:
        start_again_without_script()
    redirect_reads()

"""Journals the compiler calls of a Python process for `kcache record`, which puts this folder on PYTHONPATH.

It imports nothing of PyTorch's, changes no argument and prints nothing. It has no audit hook, since Dynamo would trace
that: what a process used comes from its trace, and from what it has loaded when it ends.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import importlib.machinery
import importlib.util
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

JOURNAL = os.environ.get("KCACHE_JOURNAL", "")
KEY = re.compile(r"\bc[a-z2-7]{51}\b")
MAX_OUTPUT = 64 << 10


def append(**members: object) -> None:
    """One write, so that the records of several processes never mix. A full disk must not stop the program."""
    with contextlib.suppress(OSError), open(JOURNAL, "ab", buffering=0) as file:
        file.write(json.dumps({"format": 1, "pid": os.getpid(), **members}).encode() + b"\n")


def purpose(frame: FrameType | None) -> tuple[str, str]:
    """Why the stack starts a tool, if PyTorch or Triton does, and the Triton build that it is for."""
    role = build = ""
    while frame:
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        if file.endswith("/_inductor/cpu_vec_isa.py"):
            return "isa", ""
        if "/_inductor/" in file and "precompile_header" in function:
            return "header", ""
        if not role and re.search(r"/triton/(backends/.*compiler|runtime/build)\.py$", file):
            role = "triton"
        if not role and re.search(r"/_inductor/(.*/)?(codecache|cpp_builder|compile_utils)\.py$", file):
            role = "kernel"
        if function == "compile" and file.endswith("/triton/compiler/compiler.py"):
            build = getattr(frame.f_locals.get("fn_cache_manager"), "key", "")
        frame = frame.f_back
    return role, build


def journal_call(role: str, build: str, command: Any, started: float, outcome: Any) -> None:  # noqa: ANN401
    argv = command.split() if isinstance(command, str) else [str(word) for word in command]
    output = argv[argv.index("-o") + 1] if "-o" in argv[:-1] else ""
    if not output and role not in ("isa", "header"):
        return  # A question about a version.
    status = outcome if isinstance(outcome, int) else getattr(outcome, "returncode", None)
    streams = [getattr(outcome, name, None) or "" for name in ("stdout", "stderr")] if status else []
    printed = "".join(text.decode(errors="replace") if isinstance(text, bytes) else text for text in streams)
    first_error = max(printed.rfind("\n", 0, max(printed.find("error"), 0)), 0) if len(printed) > MAX_OUTPUT else 0
    has_exited = status is not None and status >= 0
    append(
        type="compile" if output and "-E" not in argv else "call",
        role=role,
        entry=build or "".join(KEY.findall(os.path.dirname(output))[-1:] or KEY.findall(output)[:1]),
        argv=argv,
        started=started,
        seconds=time.time() - started,
        exit_status=status if has_exited else None,
        ending=f"exited with status {status}" if has_exited else "did not end by itself",
        output=printed[first_error : first_error + MAX_OUTPUT],
    )


def watched(start: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(start)
    def call(*arguments: Any, **options: Any) -> Any:  # noqa: ANN401
        role, build = purpose(sys._getframe(1))
        if not role:
            return start(*arguments, **options)
        started, outcome = time.time(), None
        try:
            outcome = start(*arguments, **options)
        except BaseException as error:
            outcome = error
            raise
        finally:
            journal_call(role, build, arguments[0] if arguments else options.get("args", []), started, outcome)
        return outcome

    return call


def journal_uses() -> None:
    with contextlib.suppress(OSError), open("/proc/self/maps", errors="replace") as maps:
        if keys := set(KEY.findall(" ".join([*sys.modules, maps.read()]))):
            append(type="use", entries=sorted(keys))


def run_hidden_module() -> None:
    """Python imports only the first sitecustomize on its path."""
    others = [folder for folder in sys.path if not os.path.exists(os.path.join(folder, "kcache-recorder"))]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        sys.modules["kcache_recorder"] = sys.modules[__name__]
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


if JOURNAL:
    for name in ("run", "call"):  # check_output and check_call go through these.
        setattr(subprocess, name, watched(getattr(subprocess, name)))
    atexit.register(journal_uses)
run_hidden_module()

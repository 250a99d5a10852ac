"""Calls the program that lies in this package."""

from __future__ import annotations

import itertools
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

PROGRAMS = Path(__file__).parent / "_programs" / "bin"


class KcacheError(RuntimeError):
    """kcache could not do what it was asked."""


def command(arguments: Sequence[str], program: str = "kcache") -> list[str]:
    """With this environment's Python, unless the arguments name another."""
    options = itertools.takewhile(lambda word: word != "--", arguments)
    names_python = any(word.partition("=")[0] == "--python" for word in options)
    return [str(PROGRAMS / program), *([] if names_python else ["--python", sys.executable]), *arguments]


def parsed(output: str) -> dict[str, Any]:
    if not output:
        raise KcacheError("kcache ended without an answer")
    answer: dict[str, Any] = json.loads(output)
    if "error" in answer:
        raise KcacheError(answer["error"]["message"])
    return answer


def run(arguments: Sequence[str], text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command(arguments), input=text, capture_output=True, encoding="utf-8", errors="replace")


def ask(*arguments: str, text: str = "") -> dict[str, Any]:
    return parsed(run(["--json", *arguments], text).stdout)


def flags(**values: object) -> list[str]:
    """`cache_dir="c"` gives `--cache-dir=c`. None gives nothing."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items() if value is not None]

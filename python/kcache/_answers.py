"""The program's answers as typed values. Their members are those of its JSON."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ._program import ask, flags


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str | None
    code: str | None


@dataclass(frozen=True)
class Fix:
    text: str
    advice: str
    patch: str | None
    changes_results: bool


@dataclass(frozen=True)
class Finding:
    cause: str
    severity: Literal["error", "warning", "note"]
    message: str
    model_file: str | None
    model_line: int | None
    seconds: float | None
    count: int | None
    ranks: list[int] | None = field(repr=False)
    remedy: str = field(repr=False)
    evidence: list[str] = field(repr=False)
    stack: list[Frame] = field(repr=False)
    fixes: list[Fix] = field(repr=False)

    def __str__(self) -> str:
        place = f"{self.model_file}:{self.model_line}: " if self.model_file else ""
        return f"{place}{self.cause}: {self.message}"


@dataclass(frozen=True)
class Compile:
    id: str
    name: str
    outcome: str
    cause: str | None
    reason: str
    seconds: float


@dataclass(frozen=True)
class Entry:
    id: str
    kind: str
    name: str
    variant: str | None
    function: str | None
    state: str
    bytes: int
    compile_seconds: float | None
    last_used: float
    files: list[str] = field(repr=False)
    uses: list[str] = field(repr=False)


def members_for(sort: type, answer: Mapping[str, Any]) -> dict[str, Any]:
    return {member.name: answer[member.name] for member in dataclasses.fields(sort)}


def findings_in(answer: Mapping[str, Any]) -> list[Finding]:
    findings = []
    for finding in answer["findings"]:
        members = members_for(Finding, finding)
        members["stack"] = [Frame(**members_for(Frame, frame)) for frame in finding["stack"]]
        members["fixes"] = [Fix(**members_for(Fix, fix)) for fix in finding["fixes"]]
        findings.append(Finding(**members))
    return findings


def entries(
    *,
    kind: str | None = None,
    state: str | None = None,
    grep: str | None = None,
    source: str | None = None,
    run: str | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
) -> list[Entry]:
    """What `kcache ls` lists with the same flags."""
    answer = ask("ls", *flags(kind=kind, state=state, grep=grep, source=source, run=run, cache_dir=cache_dir))
    return [Entry(**members_for(Entry, entry)) for entry in answer["entries"]]


def explain(text: str) -> list[Finding]:
    """The causes that a log or a traceback shows, the root cause first."""
    return findings_in(ask("explain", "-", text=text))

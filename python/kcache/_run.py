from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _notebook, _program
from ._answers import Compile, Finding, findings_in, members_for
from ._program import KcacheError, flags


class Run:
    """A recording. It is diagnosed when first asked, after its `with` block has ended."""

    def __init__(self) -> None:
        self._ending: dict[str, Any] | KcacheError = KcacheError("a run can be read once its `with` block has ended")

    def _kept(self, member: str) -> str:
        if isinstance(self._ending, KcacheError):
            raise self._ending
        return str(self._ending[member])

    @property
    def id(self) -> str:
        """What --run takes."""
        return self._kept("run")

    @property
    def cache_dir(self) -> Path:
        return Path(self._kept("cache"))

    @cached_property
    def findings(self) -> list[Finding]:
        """As `kcache why` gives them: errors, then warnings by their cost, then notes."""
        return findings_in(self._ask("why"))

    @property
    def compiles(self) -> list[Compile]:
        return [Compile(**members_for(Compile, each)) for each in self._compiles["compiles"]]

    @property
    def recompiles(self) -> int:
        return int(self._compiles["recompiles"])

    @property
    def compile_seconds(self) -> float:
        return float(self._compiles["total_seconds"])

    def report(self, path: str | os.PathLike[str]) -> None:
        """Writes a .html, .md or .zip file."""
        self._ask("report", os.path.abspath(path))

    def __str__(self) -> str:
        """The diagnosis, as `kcache why` prints it."""
        return self._say("why")[1]

    def __repr__(self) -> str:
        return f"<kcache.Run {'not ended' if isinstance(self._ending, KcacheError) else self.id}>"

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "report.html")
            self.report(page)
            return _notebook.as_output(page.read_text(encoding="utf-8"))

    @cached_property
    def _compiles(self) -> dict[str, Any]:
        return self._ask("compiles")

    @contextlib.contextmanager
    def _flags(self) -> Iterator[list[str]]:
        with _notebook.cells_as_files() as source_root:
            yield flags(cache_dir=self.cache_dir, run=self.id, source_root=source_root)

    def _ask(self, *arguments: str) -> dict[str, Any]:
        with self._flags() as common:
            return _program.ask(*common, *arguments)

    def _say(self, *arguments: str) -> tuple[bool, str]:
        """Whether the command passed, and its text."""
        with self._flags() as common:
            done = _program.run([*common, *arguments])
        if done.returncode not in (0, 1):
            raise KcacheError(done.stderr.strip())
        return done.returncode == 0, done.stdout

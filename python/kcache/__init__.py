"""The inspector and doctor for torch.compile. It calls the `kcache` program, and imports no torch by itself."""

from __future__ import annotations

from typing import Any

from ._answers import Compile, Entry, Finding, Fix, Frame, entries, explain
from ._program import KcacheError
from ._record import record
from ._run import Run

__all__ = ["Compile", "Entry", "Finding", "Fix", "Frame", "KcacheError", "Run", "entries", "explain", "record"]


def load_ipython_extension(shell: Any) -> None:  # noqa: ANN401
    """For `%load_ext kcache`."""
    from ._notebook import diagnose_cell

    shell.register_magic_function(diagnose_cell, "cell", "kcache")

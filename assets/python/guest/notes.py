"""What a process tells kcache, one JSON object a line; and when it has run long enough."""

from __future__ import annotations

import atexit
import contextlib
import itertools
import json
import multiprocessing
import os
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

import torch

# Compiles have settled after so many calls without one, if those took so many seconds.
SETTLED = ((50, 5.0), (5, 60.0))


def compile_events() -> int:
    """Grows with each compile, with the tuning of a kernel, and with the recording of a CUDA graph."""
    return sum(map(len, torch._dynamo.utils.compilation_time_metrics.values()))


def own_name() -> str:
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return f"rank {torch.distributed.get_rank()}"
    return f"rank {os.environ['RANK']}" if "RANK" in os.environ else multiprocessing.current_process().name


class Notes:
    """Each process of a job gets a file, whose name is the same in each run."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.folder = Path(settings["notes"])
        for number in itertools.count():
            self.name = f"{own_name().replace('/', ' ')}.{number}"
            with contextlib.suppress(FileExistsError):
                (self.folder / f"{self.name}.jsonl").touch(exist_ok=False)
                break
        self.limit: int | None = settings["limits"].get(self.name, settings["calls"])
        self.calls = 0
        self.events = compile_events()
        self.last_compile = (0, time.monotonic())
        self.write(type="start", python=sys.executable)
        atexit.register((self.folder / f"{self.name}.ended").touch)

    def write(self, **members: object) -> None:
        with open(self.folder / f"{self.name}.jsonl", "a") as file:
            file.write(json.dumps(members) + "\n")

    def show_status(self, **members: object) -> None:
        """What kcache shows while it waits."""
        (self.folder / "status").write_text(json.dumps(members))

    def has_compiled(self) -> bool:
        """Since the last question."""
        known, self.events = self.events, compile_events()
        if self.events != known:
            self.last_compile = (self.calls, time.monotonic())
        return self.events != known

    def agreed_limit(self) -> int | None:
        """Ranks must stop at one call, or some would wait for the others. The first that has settled names it."""
        agreement = self.folder / "limit"
        calls, moment = self.last_compile
        has_settled = any(self.calls - calls >= n and time.monotonic() - moment >= seconds for n, seconds in SETTLED)
        if has_settled:
            with contextlib.suppress(FileExistsError):
                agreement.symlink_to(str(self.calls + 2))
        return int(os.readlink(agreement)) if agreement.is_symlink() else None

    def count_call(self) -> None:
        self.has_compiled()
        if self.limit is None:
            self.limit = self.agreed_limit()
        if self.limit is not None and self.calls >= self.limit:
            self.stop()
        self.calls += 1

    def stop(self) -> NoReturn:
        """kcache then kills the job. An exception would let it save a checkpoint, or report its end to a service."""
        (self.folder / f"{self.name}.stopped").touch()
        while True:
            time.sleep(60)

"""Records a stretch of this process. The program keeps the recording, and lends its recorder for that time."""

from __future__ import annotations

import contextlib
import copy
import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ._program import KcacheError, command, flags, parsed
from ._run import Run

_one_at_a_time = threading.Lock()


class TraceHandler(logging.FileHandler):
    """Writes what TORCH_TRACE would, beside any trace that the process has already."""

    def __init__(self, folder: str, journal: Any) -> None:  # noqa: ANN401
        from torch._logging._internal import TorchLogsFormatter

        super().__init__(Path(folder, f"dedicated_log_torch_trace_{os.getpid()}.log"), encoding="utf-8", delay=True)
        self.setFormatter(TorchLogsFormatter(trace=True))
        self.journal = journal
        self.pid = os.getpid()

    def emit(self, record: logging.LogRecord) -> None:
        if os.getpid() != self.pid:
            return
        with contextlib.suppress(Exception):  # Nothing that goes wrong here may reach the compile.
            if self.stream is None:
                self.name_known_files(record)
            own = copy.copy(record)  # Other handlers get it as it was.
            self.journal.secrets.blank_guards(own)
            super().emit(own)
            self.journal.trace(self.stream)
            metadata = getattr(record, "metadata", {})
            if "dynamo_start" in metadata:
                self.journal.entrance(metadata)

    def name_known_files(self, model: logging.LogRecord) -> None:
        """PyTorch gives each file a number once in a process, whether or not anyone was listening."""
        from torch._logging.structured import INTERN_TABLE

        for pair in list(INTERN_TABLE.items()):
            super().emit(logging.makeLogRecord({**vars(model), "metadata": {"str": pair}, "payload": None}))

    def handleError(self, record: logging.LogRecord) -> None:
        if self.journal.is_new("cut"):
            self.journal.append(type="cut", path=self.baseFilename)


@contextlib.contextmanager
def tapped(hook: Path) -> Iterator[None]:
    settings = json.loads((hook / "settings.json").read_bytes())
    recorder = SimpleNamespace(__name__="kcache_recorder")
    exec(compile((hook / "recorder.py").read_bytes(), hook / "recorder.py", "exec"), vars(recorder))
    journal = recorder.Journal(settings["journal"], recorder.Secrets(settings["patterns"]))
    handler = TraceHandler(settings["trace_folder"], journal)
    trace_log = logging.getLogger("torch.__trace")

    with contextlib.ExitStack() as undo:
        undo.callback(setattr, journal, "path", "")
        undo.callback(recorder.unwrap)
        undo.callback(handler.close)
        undo.callback(trace_log.removeHandler, handler)
        recorder.watch_compilers(journal)
        recorder.watch_warnings(journal)
        trace_log.addHandler(handler)
        journal.process()
        try:
            yield
        except BaseException as error:
            with recorder.quietly():
                journal.exception(error)
            raise


@contextlib.contextmanager
def recording(name: str | None) -> Iterator[Run]:
    import torch  # noqa: F401  Its import sets up the logger.

    run = Run()
    argv = command(["--json", "record", "--attach", *flags(name=name), "--", Path(sys.executable).name, *sys.argv])
    # In a session of its own, Ctrl-C does not reach it.
    with subprocess.Popen(
        argv,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
        start_new_session=True,
    ) as keeper:
        assert keeper.stdout
        hook = Path(parsed(keeper.stdout.readline())["hook"])
        exit_status = 0
        try:
            with tapped(hook):
                yield run
        except BaseException as error:
            exit_status = int(bool(error.code)) if isinstance(error, SystemExit) else 1
            raise
        finally:
            try:
                run._ending = parsed(keeper.communicate(f"{exit_status}\n")[0])
            except KcacheError as error:
                run._ending = error


@contextlib.contextmanager
def record(name: str | None = None) -> Iterator[Run]:
    """Keeps what this process compiles within the block, in the cache, as `kcache record` does for a whole job."""
    if not _one_at_a_time.acquire(blocking=False):
        raise KcacheError("kcache.record() is running already in this process; recordings do not nest")
    try:
        with recording(name) as run:
            yield run
    finally:
        _one_at_a_time.release()

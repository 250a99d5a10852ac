"""Journals a Python process for `kcache record`: its compiler calls, traces, warnings and last exception.

It imports nothing of PyTorch's, changes no result and prints nothing. It wraps a few functions of the standard library
that a steady step never calls. It has no audit hook, since Dynamo would trace that.
"""

from __future__ import annotations

import atexit
import collections
import contextlib
import functools
import json
import linecache
import logging
import os
import re
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from types import FrameType, FunctionType
from typing import Any

KEY = re.compile(r"\bc[a-z2-7]{51}\b")
COMPILER_FILE = re.compile(r"/torch/(_dynamo|_inductor|_functorch|_export|export|compiler)/")
HIDDEN = "***"
MAX_TEXT = 64 << 10
MAX_WARNING_TEXT = 16 << 10
MAX_WARNINGS = 500
MAX_WARNINGS_OF_ONE_LINE = 25
MAX_EXCEPTIONS = 10
MAX_CALLERS = 4

wrapped: list[tuple[object, str, object, object]] = []  # Owner, name, original and replacement.


def quietly() -> contextlib.suppress:
    """Nothing that goes wrong in the recorder, such as a full disk, may reach the job."""
    return contextlib.suppress(Exception)


def callers() -> Iterator[FrameType]:
    """From the innermost outwards, without the recorder's own."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals.get("__name__") != __name__:
            yield frame
        frame = frame.f_back


def shortened(text: str, length: int) -> str:
    """A traceback says most at its end."""
    return text if len(text) <= length else f"{text[: length // 4]}\n[…]\n{text[-(length * 3 // 4) :]}"


def given_values() -> Iterator[tuple[str, str]]:
    """The variables and the arguments, each with its name."""
    yield from list(os.environ.items())
    for previous, word in zip(sys.argv, sys.argv[1:]):
        name, is_assignment, value = word.partition("=")
        yield (name, value) if is_assignment and value.strip("=") else (previous, word)


class Secrets:
    """The patterns are those of core/formats/harmless.hpp."""

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self.patterns = patterns

    def matches(self, pattern: str, text: str) -> bool:
        return re.fullmatch(self.patterns[pattern], text) is not None

    def is_harmless(self, name: str, value: str) -> bool:
        if self.matches("secret_name", name):
            return False
        is_plain = self.matches("plain_value", value) or self.matches("plain_setting", f"{name}={value}")
        return is_plain or os.path.exists(value)

    def compile_variables(self) -> dict[str, str]:
        return {
            name: value if self.is_harmless(name, value) else HIDDEN
            for name, value in os.environ.items()
            if name != "TORCH_TRACE" and self.matches("compile_variable", name)
        }

    def may_be_secret(self, name: str, value: str) -> bool:
        """A word such as `inductor` or `bfloat16` also stands in PyTorch's own messages."""
        if len(value) < 6 or self.is_harmless(name, value) or (os.path.isabs(value) and os.path.exists(value)):
            return False
        return self.matches("secret_name", name) or not re.fullmatch(r"--[a-z\d_.-]+|[a-z_-]+\d{0,2}", value)

    def without_compared(self, text: object) -> object:
        """A guard on a string quotes it. The length stays, since it may be what differs."""
        if not isinstance(text, str) or "'" not in text:
            return text
        for name, value in given_values():
            lead = "" if self.matches("secret_name", name) else "== "
            quoted = f"{lead}'{value}'"
            if quoted in text and self.may_be_secret(name, value):
                text = text.replace(quoted, f"{lead}'{'*' * len(value)}'")
        return text

    def blank_guards(self, record: logging.LogRecord) -> None:
        """They stand in a record's payload, and in the reasons among its members."""
        metadata = {
            event: {name: self.without_compared(value) for name, value in members.items()}
            if isinstance(members, dict)
            else members
            for event, members in vars(record)["metadata"].items()
        }
        payload = self.without_compared(vars(record)["payload"])
        if payload != vars(record)["payload"]:
            import hashlib  # Not before: it loads OpenSSL into each process of the job.

            metadata["has_payload"] = hashlib.md5(str(payload).encode(), usedforsecurity=False).hexdigest()
        vars(record).update(payload=payload, metadata=metadata)

    def blanked(self, text: str) -> str:
        """Without the passwords of URLs, and what the text quotes of the environment and the command."""
        values = {value for name, value in given_values() if value in text and self.may_be_secret(name, value)}
        for value in sorted(values, key=len, reverse=True):
            # A frame's line is matched first, and stays: a user's name is also part of a path.
            pattern = rf'(File "[^"\n]*", line .*)|(?<!\w){re.escape(value)}(?!\w)'
            text = re.sub(pattern, lambda match: match[1] or HIDDEN, text)
        text = re.sub(r"(?<=://)[^\s\"']*@", HIDDEN + "@", text)
        return re.sub(r"(://[^\s\"'?]*\?)[^\s\"']+", r"\1" + HIDDEN, text)


def purpose() -> tuple[str, str]:
    """Why the stack starts a tool, if PyTorch or Triton does, and the Triton build that it is for."""
    role = build = ""
    for frame in callers():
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
    return role, build


def is_helper() -> bool:
    """Whether PyTorch started this process: a compile worker, or a test load of an ISA probe, which may well fail."""
    if re.search(r"/_inductor/.*__\w*main__\.py$", sys.argv[0]):
        return True
    with open("/proc/self/cmdline", "rb") as command:
        return sys.argv[0] == "-c" and b"cdll.LoadLibrary" in command.read()


def rank() -> int | None:
    distributed = sys.modules.get("torch.distributed")
    with quietly():
        if distributed and distributed.is_initialized():
            return int(distributed.get_rank())
    return int(os.environ["RANK"]) if os.environ.get("RANK", "").isdigit() else None


def as_printed(logger: logging.Logger | None, record: logging.LogRecord) -> str:
    """PyTorch's formatter adds the id of the compile that is under way."""
    while logger:
        for handler in logger.handlers:
            if type(handler.formatter).__name__ == "TorchLogsFormatter":
                return handler.format(record)
        logger = logger.parent
    return logging.Formatter().format(record)


def described(frame: FrameType) -> dict[str, object]:
    file, line = frame.f_code.co_filename, frame.f_lineno
    return {"file": file, "line": line, "function": frame.f_code.co_name, "code": linecache.getline(file, line).strip()}


class Journal:
    """Writes the records that docs/reference.md describes."""

    def __init__(self, path: str, secrets: Secrets) -> None:
        self.path = path  # Empty once the recording has ended.
        self.secrets = secrets
        self.forget()
        os.register_at_fork(after_in_child=self.forget)

    def forget(self) -> None:
        self.written: set[object] = set()
        self.counts: collections.Counter[object] = collections.Counter()

    def is_new(self, *subject: object) -> bool:
        was_written = subject in self.written
        self.written.add(subject)
        return not was_written

    def has_room(self, subject: object, limit: int) -> bool:
        self.counts[subject] += 1
        return self.counts[subject] <= limit

    def append(self, **members: object) -> None:
        """One write, so that the records of several processes never mix."""
        if not self.path:
            return
        line = json.dumps({"format": 1, "pid": os.getpid(), **members}).encode(errors="replace") + b"\n"
        with contextlib.suppress(OSError):
            os.mkdir(os.path.dirname(self.path))  # The job may have emptied its cache.
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
        with quietly(), open(os.open(self.path, flags, 0o600), "ab", buffering=0) as file:
            file.write(line)

    def process(self) -> None:
        """As late as can be, since a job sets its variables and its rank as it goes."""
        if "torch" in sys.modules and self.is_new("process", rank()) and not is_helper():
            self.written.add(("process", None))  # It keeps its rank when its process group has ended.
            self.append(
                type="process",
                host=os.uname().nodename,
                time=time.time(),
                rank=rank(),
                python=sys.version.split()[0],
                pytorch=str(getattr(sys.modules["torch"], "__version__", "")),
                variables=self.secrets.compile_variables(),
            )

    def trace(self, stream: Any) -> None:  # noqa: ANN401
        if self.is_new("trace", stream):
            self.written.discard(("process", rank()))  # The variables that count are those of its first compile.
            self.append(type="trace", time=time.time(), path=os.readlink(f"/proc/self/fd/{stream.fileno()}"))
        cache = os.environ.get("TORCHINDUCTOR_CACHE_DIR")
        if cache and self.is_new("cache", cache):
            self.append(type="cache", folder=os.path.abspath(cache))
        self.process()

    def entrance(self, metadata: Mapping[str, Any]) -> None:
        """PyTorch's own stack of a compile leaves out its last callers, and so often the user's very line."""
        frames = list(callers())
        in_dynamo = [at for at, frame in enumerate(frames) if frame.f_code.co_filename.endswith("/convert_frame.py")]
        outside = frames[in_dynamo[-1] + 1 :]
        compiling = next(frames[at] for at in in_dynamo if frames[at].f_code.co_name == "_compile")
        arguments = compiling.f_locals.get("locals") or {}
        owner = arguments.get("self", arguments.get("fn"))
        is_object = "self" in arguments or hasattr(type(owner), "forward")
        self.append(
            type="entrance",
            compile=f"{metadata['frame_id']}/{metadata['frame_compile_id']}",
            depth=len(outside),
            callers=[described(frame) for frame in outside[:MAX_CALLERS]],
            class_name=type(owner).__name__ if is_object else None,
            instance=id(owner) if is_object else None,
        )

    def warning(self, place: tuple[str, int], message: str, text: Callable[[], str]) -> None:
        if self.counts[place] >= MAX_WARNINGS_OF_ONE_LINE or not self.is_new("warning", hash(message)):
            return
        if self.has_room(place, MAX_WARNINGS_OF_ONE_LINE) and self.has_room("warnings", MAX_WARNINGS):
            self.printed("warning", text(), MAX_WARNING_TEXT)

    def exception(self, error: BaseException | None, heading: str = "") -> None:
        if error is None or isinstance(error, SystemExit) or is_helper():
            return
        text = heading + "".join(traceback.format_exception(type(error), error, error.__traceback__))
        if self.is_new("exception", hash(text)) and self.has_room("exceptions", MAX_EXCEPTIONS):
            self.printed("exception", text, MAX_TEXT)

    def printed(self, kind: str, text: str, max_length: int) -> None:
        self.process()
        self.append(type=kind, time=time.time(), text=shortened(self.secrets.blanked(text), max_length))

    def call(self, role: str, build: str, command: Any, started: float, outcome: Any) -> None:  # noqa: ANN401
        argv = command.split() if isinstance(command, str) else [str(word) for word in command]
        output = argv[argv.index("-o") + 1] if "-o" in argv[:-1] else ""
        if not output and role not in ("isa", "header"):
            return  # A question about a version.
        status = outcome if isinstance(outcome, int) else getattr(outcome, "returncode", None)
        streams = [getattr(outcome, name, None) or "" for name in ("stdout", "stderr")] if status else []
        printed = "".join(text.decode(errors="replace") if isinstance(text, bytes) else text for text in streams)
        first_error = max(printed.rfind("\n", 0, max(printed.find("error"), 0)), 0) if len(printed) > MAX_TEXT else 0
        has_exited = status is not None and status >= 0
        self.append(
            type="compile" if output and "-E" not in argv else "call",
            role=role,
            entry=build or "".join(KEY.findall(os.path.dirname(output))[-1:] or KEY.findall(output)[:1]),
            argv=argv,
            started=started,
            seconds=time.time() - started,
            exit_status=status if has_exited else None,
            ending=f"exited with status {status}" if has_exited else "did not end by itself",
            output=printed[first_error : first_error + MAX_TEXT],
        )

    def uses(self) -> None:
        with open("/proc/self/maps", errors="replace") as maps:
            if keys := set(KEY.findall(" ".join([*sys.modules, maps.read()]))):
                self.append(type="use", entries=sorted(keys))


def wrap(owner: object, name: str) -> Callable[[Callable[..., Any]], None]:
    """Puts the decorated function in the place of `owner.name`. It gets the original as its first argument."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def call(*arguments: Any, **options: Any) -> Any:  # noqa: ANN401
            try:
                return wrapper(original, *arguments, **options)
            except BaseException as error:
                while error.__traceback__ and error.__traceback__.tb_frame.f_globals is globals():
                    error.__traceback__ = error.__traceback__.tb_next  # The job's tracebacks read as without kcache.
                raise

        if isinstance(original, FunctionType):
            vars(call)["_torchdynamo_inline"] = original  # In compiled code, Dynamo traces what it would have.
        setattr(owner, name, call)
        wrapped.append((owner, name, original, call))

    return replace


def unwrap() -> None:
    """A function that someone has wrapped again since stays theirs."""
    while wrapped:
        owner, name, original, call = wrapped.pop()
        if getattr(owner, name) is call:
            setattr(owner, name, original)


def watch_compilers(journal: Journal) -> None:
    def start_tool(start: Callable[..., object], /, *arguments: object, **options: object) -> object:
        role, build = purpose()
        if not role:
            return start(*arguments, **options)
        started = time.time()
        outcome: object = None
        try:
            outcome = start(*arguments, **options)
        except BaseException as error:
            outcome = error
            raise
        finally:
            with quietly():
                journal.call(role, build, arguments[0] if arguments else options["args"], started, outcome)
        return outcome

    for name in ("run", "call"):  # check_output and check_call go through these.
        wrap(subprocess, name)(start_tool)


def watch_traces(journal: Journal, trace_folder: str) -> None:
    def discard_the_rest(handler: Any, _record: logging.LogRecord) -> None:  # noqa: ANN401
        """In place of a traceback on the job's terminal, for each record that the disk has no room for."""
        with quietly(), open(os.devnull, "w") as nowhere:
            if isinstance(sys.exc_info()[1], OSError):
                journal.append(type="cut", path=os.readlink(f"/proc/self/fd/{handler.stream.fileno()}"))
                os.dup2(nowhere.fileno(), handler.stream.fileno(), inheritable=False)

    @wrap(logging.Logger, "callHandlers")
    def write_trace(emit: Callable[..., None], logger: logging.Logger, record: logging.LogRecord) -> None:
        if logger.name != "torch.__trace":
            return emit(logger, record)
        ours = [handler for handler in logger.handlers if getattr(handler, "root_dir", None) == trace_folder]
        for handler in ours:
            vars(handler)["handleError"] = functools.partial(discard_the_rest, handler)
            with quietly():
                journal.secrets.blank_guards(record)
        try:
            emit(logger, record)
        except OSError:
            if not ours:
                raise
            if journal.is_new("no trace"):
                journal.append(type="cut", path=trace_folder)
        with quietly():
            for handler in logger.handlers:
                if hasattr(handler, "root_dir") and (stream := getattr(handler, "stream", None)):
                    journal.trace(stream)
            metadata = getattr(record, "metadata", {})
            if "dynamo_start" in metadata:
                journal.entrance(metadata)


def watch_warnings(journal: Journal) -> None:
    @wrap(logging.Logger, "callHandlers")
    def log(emit: Callable[..., None], logger: logging.Logger, record: logging.LogRecord) -> None:
        with quietly():
            if record.levelno >= logging.WARNING and logger.name.partition(".")[0] == "torch":
                place = (record.pathname, record.lineno)
                journal.warning(place, record.getMessage(), lambda: as_printed(logger, record))
        return emit(logger, record)

    @wrap(warnings, "_showwarnmsg")
    def warn(show: Callable[..., None], warning: warnings.WarningMessage) -> None:
        with quietly():
            # A warning may be laid at its caller's door, so its own file says too little.
            if COMPILER_FILE.search(warning.filename + " " + next(callers()).f_code.co_filename):
                place = (warning.filename, warning.lineno)
                text = warnings.formatwarning(warning.message, warning.category, *place)
                journal.warning(place, text, lambda: text)
        show(warning)


def watch_exceptions(journal: Journal) -> None:
    """sys.excepthook is left alone: jobs replace it, and some libraries warn when another has."""

    def keep_uncaught() -> None:
        with quietly():
            journal.exception(getattr(sys, "last_value", None))

    @atexit.register
    def end() -> None:
        keep_uncaught()
        with quietly():
            journal.process()
            journal.uses()

    # Python waits for its threads before it runs `end`, and a failed job often hangs there until it is killed.
    getattr(threading, "_register_atexit", atexit.register)(keep_uncaught)

    @wrap(sys, "exit")
    def give_up(leave: Callable[..., None], /, *status: object) -> None:
        """Hydra and torch.multiprocessing catch the exception, and then exit."""
        with quietly():
            if any(status) and "torch" in sys.modules:
                journal.exception(sys.exc_info()[1])
        leave(*status)

    @wrap(traceback, "print_exc")
    def end_child(show: Callable[..., None], /, *arguments: object, **options: object) -> None:
        with quietly():
            if next(callers()).f_globals["__name__"] == "multiprocessing.process":
                journal.exception(sys.exc_info()[1])
        show(*arguments, **options)

    @wrap(threading, "excepthook")
    def end_thread(show: Callable[..., None], ending: threading.ExceptHookArgs) -> None:
        with quietly():
            journal.exception(ending.exc_value, f"Exception in thread {threading.current_thread().name}:\n")
        show(ending)


def follow_children(folder: str) -> None:
    """Keeps `folder` on the PYTHONPATH of the programs that this one starts, whatever it sets."""

    def with_folder(path: str | bytes) -> str:
        entries = os.fsdecode(path).split(os.pathsep) if path else []
        return os.pathsep.join(entries if folder in map(os.path.normpath, entries) else [folder, *entries])

    def completed(environment: Mapping[Any, Any]) -> dict[Any, Any]:
        name = b"PYTHONPATH" if any(isinstance(name, bytes) for name in environment) else "PYTHONPATH"
        return {**environment, name: with_folder(environment.get(name, ""))}

    @wrap(subprocess.Popen, "__init__")
    def start_child(start: Callable[..., None], /, *arguments: object, **options: Any) -> None:  # noqa: ANN401
        with quietly():
            if options.get("env") is not None:
                options["env"] = completed(options["env"])
        start(*arguments, **options)

    @wrap(os, "execve")
    def become(start: Callable[..., None], /, path: object, argv: object, env: Mapping[Any, Any]) -> None:
        start(path, argv, completed(env))

    @wrap(type(os.environ), "__setitem__")
    def set_variable(put: Callable[..., None], variables: object, name: str, value: str, /) -> None:
        put(variables, name, value)
        if os.fsdecode(name) == "PYTHONPATH":
            os.putenv(name, with_folder(value))  # What children inherit. The job reads back what it set.


def start(folder: str) -> None:
    with open(os.path.join(folder, "settings.json"), "rb") as file:
        settings = json.load(file)
    os.environ.setdefault("TORCH_TRACE", settings["trace_folder"])

    # The folder is spelled so where the job had no PYTHONPATH. `PYTHONPATH=$PYTHONPATH:lib` would then have had an
    # empty entry, which stands for the current folder.
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if len(entries) > 1 and os.path.join(folder, ".") in entries and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())

    journal = Journal(settings["journal"], Secrets(settings["patterns"]))
    watch_compilers(journal)
    watch_traces(journal, settings["trace_folder"])
    watch_warnings(journal)
    watch_exceptions(journal)
    follow_children(folder)

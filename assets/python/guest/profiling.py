"""The observer of `kcache profile`: it times some calls again, compiled and eagerly, and takes a profile of each."""

from __future__ import annotations

import collections
import functools
import importlib
import statistics
from typing import Any

import torch

from . import calls
from .calls import Call, Target
from .notes import Notes
from .repeat import Repeater

MEASURED_CALLS = (1, 4, 16)  # Of each function. The last counts, since the first may be a warm-up with other sizes.
WARM_UPS = 3
ROUNDS = (5, 200)
SECONDS = 2.0


def whole_step(repeater: Repeater) -> None:
    repeater.backward(repeater.forward())


def time_once(repeater: Repeater, stance: str) -> float:
    with torch.compiler.set_stance(stance):
        _, seconds = calls.timed(whole_step, repeater)
    repeater.state.restore()
    return seconds


def time_both(repeater: Repeater) -> tuple[float, float]:
    """Compiled and eager take turns, so that whatever else the machine does weighs on both."""
    pairs: list[tuple[float, float]] = []
    least, most = (WARM_UPS + count for count in ROUNDS)
    while len(pairs) < least or repeater.on_any_rank(len(pairs) < most and sum(map(sum, pairs[WARM_UPS:])) < SECONDS):
        pairs.append((time_once(repeater, "default"), time_once(repeater, "force_eager")))
    compiled, eager = zip(*pairs[WARM_UPS:])
    return statistics.median(compiled), statistics.median(eager)


class Profiling:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.counts: collections.Counter[str] = collections.Counter()

    @functools.cached_property
    def notes(self) -> Notes:
        return Notes(self.settings)

    def observe(self, call: Call) -> object:
        self.notes.count_call()
        self.notes.show_status(calls=self.notes.calls)
        name = call.target.name
        self.counts[name] += 1
        self.notes.write(type="call", function=name)
        if self.counts[name] in MEASURED_CALLS:
            self.measure(Repeater(call))
        return call.target.function(*call.args, **call.kwargs)

    def measure(self, repeater: Repeater) -> None:
        """If the call fails, so does the job's own, which is then diagnosed."""
        if repeater.run_eager().error or repeater.run().error:
            return
        compiled, eager = time_both(repeater)
        name = repeater.call.target.name
        path = self.notes.folder.parent / f"profile {self.notes.name} {list(self.counts).index(name)}.json"
        with torch.profiler.profile(record_shapes=True, with_stack=True) as profile:
            calls.timed(whole_step, repeater)
        repeater.state.restore()
        profile.export_chrome_trace(str(path))
        self.notes.write(type="timing", function=name, compiled=compiled, eager=eager, profile=str(path))

    def on_compile(self, target: Target) -> None:
        # Otherwise a profile does not tell one C++ kernel from another, and a graph not which lines went into one.
        config = importlib.import_module("torch._inductor.config")
        config.cpp.enable_kernel_profile = True
        if hasattr(config.trace, "provenance_tracking_level"):
            config.trace.provenance_tracking_level = 1
        if isinstance(target.subject, torch.nn.Module):
            calls.watch_parents_of(target.subject, self.observe)


def start(settings: dict[str, Any]) -> None:
    profiling = Profiling(settings)
    calls.watch_compiled_calls(profiling.observe, profiling.on_compile)

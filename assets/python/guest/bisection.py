"""The observer of `kcache bisect`: it makes each call eagerly too, and narrows down the first that differs."""

from __future__ import annotations

import contextlib
import functools
import importlib
import math
import traceback
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
from torch import nn

from . import calls
from .calls import Call, Target
from .notes import Notes
from .referee import Difference, Referee
from .repeat import GRADIENT, Outcome, Repeater, root_error


@contextlib.contextmanager
def without_dropout(holders: list[object]) -> Iterator[None]:
    """Compiled code may lay a mask out otherwise, and so drop other elements with the same random numbers."""
    dropout = nn.functional.dropout

    def keep_all(values: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> torch.Tensor:
        return dropout(values, 0.0, training, inplace)

    with contextlib.ExitStack() as patches:
        patches.enter_context(mock.patch.object(nn.functional, "dropout", keep_all))
        for module in (holder for holder in holders if isinstance(holder, nn.Module)):
            for name, value in list(vars(module).items()):
                is_rate = "drop" in name or (name == "p" and "Drop" in type(module).__name__)
                if is_rate and isinstance(value, float):
                    patches.enter_context(mock.patch.object(module, name, 0.0))
        yield


def in_words(result: str) -> str:
    return f"{GRADIENT}`{result.removeprefix(GRADIENT)}`" if result.startswith(GRADIENT) else f"`{result}`"


class Bisection:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.compiles = 1
        self.rounding: dict[str, dict[str, float]] = {}  # By function.

    @functools.cached_property
    def notes(self) -> Notes:
        return Notes(self.settings)

    def count_compile(self) -> None:
        self.compiles += 1
        self.notes.write(type="compile")
        self.notes.show_status(calls=self.notes.calls, compiles=self.compiles)

    def observe(self, call: Call) -> object:
        self.notes.count_call()
        self.notes.show_status(calls=self.notes.calls)
        self.notes.write(type="call", function=call.target.name, is_judged=self.check(call))
        return call.target.function(*call.args, **call.kwargs)

    def check(self, call: Call, may_spare_dropout: bool = True) -> bool:
        """Whether the call could be judged. At a fault the job ends here."""
        repeater = Repeater(call)
        eager = repeater.run_eager()
        if repeater.on_any_rank(eager.error is not None):
            return False
        compiled = repeater.run()
        referee = Referee(repeater, eager, self.rounding.setdefault(call.target.name, {}))
        if repeater.on_any_rank(compiled.error is not None):
            self.report(referee, compiled, None)
        difference = referee.first_difference(compiled)
        if not repeater.on_any_rank(difference is not None):
            return referee.is_sure
        if eager.has_drawn_random and may_spare_dropout:
            with without_dropout(repeater.state.holders):
                return self.check(call, may_spare_dropout=False)
        # A call that depends on more than was put back, such as a file or a clock, differs from itself.
        again = repeater.run_eager()
        if repeater.on_any_rank(again.error is not None or referee.first_difference(again) is not None):
            return False
        self.report(referee, compiled, difference)
        return True

    def report(self, referee: Referee, seen: Outcome, difference: Difference | None) -> None:
        # These import all of Inductor, which a job may set up through its variables until it first compiles.
        from .narrow import Narrowing
        from .reproducer import write_reproducer
        from .tape import stack_text
        from .workarounds import find_workaround

        target = referee.repeater.call.target
        error = root_error(seen.error) if seen.error else None
        callers = stack_text(traceback.extract_stack())
        found: dict[str, object] = {"function": target.name, "call": self.notes.calls, "callers": callers}
        if error:
            found["error"] = "".join(traceback.format_exception_only(type(error), error))
        if difference:
            off_by = difference.error if math.isfinite(difference.error) else None
            found |= {"result": in_words(difference.name), "off_by": off_by, "rounding": difference.rounding}
        self.notes.write(type="fault", **found)  # Narrowing may well crash.

        narrowing = Narrowing(referee, seen, self.count_compile)
        fault = narrowing.locate()
        step = fault.step
        operator = step.operator if step.stage == "pass" else step.name
        found = {"stage": step.stage, "operator": operator, "stack": step.stack, "is_backward": step.is_backward}
        found |= {"name": step.name, "is_of_job": step.is_of_job, "needs_job": step.is_of_job or not fault.graphs}
        self.notes.write(type="fault", **found)

        if self.settings["wants_reproducer"] and fault.graphs and not step.is_of_job:
            folder = self.notes.folder.parent / f"repro {self.notes.name}"
            sign = type(error).__name__ if error else "are not close"
            stands_alone = write_reproducer(folder, fault, target.options, sign, self.count_compile)
            self.notes.write(type="fault", needs_job=not stands_alone, reproducer=str(folder) if stands_alone else "")
        if workaround := find_workaround(step, narrowing.is_right_afresh):
            self.notes.write(type="fault", workaround=workaround.id, code=workaround.code)
        self.notes.stop()

    def on_compile(self, target: Target) -> None:
        importlib.import_module("torch._inductor.config").fallback_random = True  # type: ignore[attr-defined]
        if isinstance(target.subject, nn.Module):
            calls.watch_parents_of(target.subject, self.observe)


def start(settings: dict[str, Any]) -> None:
    bisection = Bisection(settings)
    calls.watch_compiled_calls(bisection.observe, bisection.on_compile)

"""Whether a compiled call's results differ from the eager ones by more than rounding."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

import torch

from .precision import InFloat64, Shaken
from .repeat import GRADIENT, Outcome, Repeater

SINGLE_ROUNDING = 1e-5  # Compiled code has its own exp, tanh and division, which are a few steps off.
MARGIN = 4  # Times the error that eager code has itself.
SHAKEN_RUNS = 3
GRADIENT_FLOOR = 0.01  # Of the largest. A gradient that should be zero is all rounding.
CHAOS = 0.5  # Where rounding moves a result this far, nothing can be said.


@dataclass
class Difference:
    name: str
    error: float  # Relative. Infinite where the shapes, types or NaNs differ.
    rounding: float


def size_of(tensor: torch.Tensor) -> float:
    if not tensor.is_floating_point():
        return math.sqrt(tensor.numel())
    return float(tensor.double().nan_to_num(0, 0, 0).norm())


def distance(one: torch.Tensor | None, other: torch.Tensor | None) -> float:
    if one is None or other is None or one.shape != other.shape:
        return math.inf
    if not other.is_floating_point():
        return math.sqrt(int((one.to(other.device) != other).sum()))
    one, other = one.to(other.device).double(), other.double()
    is_equal = (one == other) | (one.isnan() & other.isnan())
    return float((one - other).masked_fill(is_equal, 0).nan_to_num(math.inf, math.inf, math.inf).norm())


def rounding_of(epsilon: float) -> float:
    return max(2 * epsilon, SINGLE_ROUNDING)


class Referee:
    """`known` has, for each result, the relative error that rounding explained in an earlier call."""

    def __init__(self, repeater: Repeater, eager: Outcome, known: dict[str, float]) -> None:
        self.repeater = repeater
        self.eager = eager
        self.known = known
        self.chaotic: set[str] = set()
        gradients = [size_of(value) for name, value in eager.results.items() if name.startswith(GRADIENT)]
        self.gradient_floor = GRADIENT_FLOOR * max(gradients, default=0)

    @property
    def is_sure(self) -> bool:
        """In half precision, a few small gradients are nearly always mere rounding."""
        are_gradients = all(name.startswith(GRADIENT) for name in self.chaotic)
        return are_gradients and 2 * len(self.chaotic) <= len(self.eager.results)

    def value(self, outcome: Outcome, name: str) -> torch.Tensor | None:
        """An input that is not among the results was left as it was."""
        kept = self.repeater.state.tensors.get(name)
        if name.startswith(GRADIENT) and name not in outcome.results:
            kept = self.repeater.state.tensors.get(name.removeprefix(GRADIENT))
            return torch.zeros_like(kept.values) if kept else None
        return outcome.results.get(name, kept.values if kept else None)

    def scale(self, name: str) -> float:
        expected = self.value(self.eager, name)
        size = size_of(expected) if expected is not None else 0
        return max(size, self.gradient_floor if name.startswith(GRADIENT) else 0, 1e-30)

    @functools.cached_property
    def exact(self) -> Outcome:
        """It has no results where float64 is not to be had, or would draw other random numbers."""
        if self.eager.has_drawn_random:
            return Outcome()
        return self.repeater.run_eager(InFloat64(widens_casts=True), InFloat64(widens_casts=False))

    @functools.cached_property
    def shaken(self) -> tuple[list[Outcome], float]:
        modes = [Shaken(seed) for seed in range(SHAKEN_RUNS)]
        outcomes = [self.repeater.run_eager(mode, mode) for mode in modes]
        return [outcome for outcome in outcomes if not outcome.error], max(mode.coarsest for mode in modes)

    def is_plainly_close(self, name: str, compiled: Outcome) -> bool:
        actual, expected = self.value(compiled, name), self.value(self.eager, name)
        if actual is None or expected is None:
            return expected is None
        own = torch.finfo(expected.dtype).eps if expected.is_floating_point() else None
        allowed = 0 if own is None else max(own, SINGLE_ROUNDING, self.known.get(name, 0))
        return actual.dtype == expected.dtype and distance(actual, expected) <= allowed * self.scale(name)

    def judge(self, name: str, compiled: Outcome) -> Difference | None:
        actual, expected = self.value(compiled, name), self.value(self.eager, name)
        if actual is None or expected is None or actual.dtype != expected.dtype:
            return Difference(name, math.inf, 0)
        scale = self.scale(name)
        outcomes, epsilon = self.shaken
        floor = rounding_of(epsilon) if expected.is_floating_point() else 0
        spread = max((distance(self.value(other, name), expected) for other in outcomes), default=0) / scale
        allowed = MARGIN * spread + floor
        error = distance(actual, expected) / scale
        if error <= allowed:
            if allowed < CHAOS:
                self.known[name] = allowed
            else:
                self.chaotic.add(name)
            return None
        if name in self.exact.results:
            own_error = distance(expected, self.exact.results[name]) / scale
            tolerated = min(MARGIN * own_error, max(own_error / 2, CHAOS / 4)) + floor
            exact_error = distance(actual, self.exact.results[name]) / scale
            if exact_error <= tolerated and math.isfinite(exact_error):
                return None
        return Difference(name, error, allowed)

    def first_difference(self, compiled: Outcome) -> Difference | None:
        names = {**self.eager.results, **compiled.results}
        suspects = [name for name in names if not self.is_plainly_close(name, compiled)]
        if not self.repeater.on_any_rank(bool(suspects)):
            return None
        _ = self.shaken, self.exact  # Every rank makes these runs.
        differences = (self.judge(name, compiled) for name in suspects)
        return next(filter(None, differences), None)

"""The observer of `kcache fix`: it notes the time and the results of each call, and of the backward pass after it."""

from __future__ import annotations

import functools
import importlib
from typing import Any

import torch

from . import calls, tensors
from .calls import Call, Target
from .notes import Notes
from .state import random_state

FIRST_CALLS = 12


def fingerprints(values: dict[str, Any]) -> dict[str, object]:
    return {name: tensors.fingerprint(value) for name, value in values.items()}


class Measure:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.awaits_backward = False
        self.with_gradients: dict[str, torch.Tensor] = {}

    @functools.cached_property
    def notes(self) -> Notes:
        return Notes(self.settings)

    def is_sampled(self, has_compiled: bool) -> bool:
        """The first calls, ever fewer later ones, and each that compiles, here or in the run to compare with."""
        number = self.notes.calls
        is_regular = number <= FIRST_CALLS or number & (number - 1) == 0
        return is_regular or has_compiled or number in self.settings["sampled"].get(self.notes.name, ())

    def forward(self, call: Call) -> object:
        self.notes.count_call()
        is_sampled = self.is_sampled(has_compiled=False)
        before = fingerprints(tensors.inputs_of(call)) if is_sampled else None
        state = random_state() if is_sampled else []

        outputs, seconds = calls.timed(call.target.function, *call.args, **call.kwargs)

        has_compiled = self.notes.has_compiled()
        note = {"type": "call", "function": call.target.name, "seconds": seconds, "compiled": has_compiled}
        self.awaits_backward = True
        if self.is_sampled(has_compiled):
            note["outputs"] = fingerprints(tensors.results_of(outputs))
            self.await_gradients(tensors.inputs_of(call))
        if before is not None:
            note["random"] = not all(map(torch.equal, state, random_state()))
            after = fingerprints(tensors.inputs_of(call)) | fingerprints(self.gradients())
            note["changed"] = {
                name: fingerprint for name, fingerprint in after.items() if fingerprint != before.get(name)
            }
        self.notes.write(**note)
        return outputs

    def await_gradients(self, inputs: dict[str, torch.Tensor]) -> None:
        for name, tensor in inputs.items():
            if tensor.requires_grad and (tensor.is_leaf or name.startswith("argument")):
                tensor.retain_grad()
                self.with_gradients[name] = tensor

    def gradients(self) -> dict[str, torch.Tensor]:
        return {f"{name}.grad": each.grad for name, each in self.with_gradients.items() if each.grad is not None}

    def backward(self, call: Call) -> object:
        if not self.awaits_backward:
            return call.target.function(*call.args, **call.kwargs)
        returned, seconds = calls.timed(call.target.function, *call.args, **call.kwargs)
        has_compiled = self.notes.has_compiled()
        gradients = self.gradients() | tensors.reach({"gradients": returned}) if self.with_gradients else {}
        self.notes.write(type="backward", seconds=seconds, compiled=has_compiled, gradients=fingerprints(gradients))
        self.with_gradients = {}
        return returned

    @functools.cache  # noqa: B019
    def prepare(self) -> None:
        for name in ("backward", "grad"):
            function = getattr(torch.autograd, name)
            setattr(torch.autograd, name, calls.watched(Target(function, function), self.backward))
        if self.settings["eager_random"]:
            vars(importlib.import_module("torch._inductor"))["config"].fallback_random = True

    def on_compile(self, target: Target) -> None:
        self.prepare()
        if isinstance(target.subject, torch.nn.Module):
            calls.watch_parents_of(target.subject, self.forward)


def start(settings: dict[str, Any]) -> None:
    measure = Measure(settings)
    calls.watch_compiled_calls(measure.forward, measure.on_compile)

"""Narrows a fault to a stage of compiling, and to the first step of that stage with which it shows."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import torch
import torch._functorch.config
import torch._inductor.config
from torch._dynamo import exc, pgo

from . import steps as ways
from .referee import Referee
from .repeat import Outcome, root_error
from .steps import Step, Steps
from .tape import Tape, stack_text

Way = Callable[[Steps], AbstractContextManager[None]]


@dataclass
class Fault:
    step: Step
    graphs: list[tuple[torch.fx.GraphModule, list[Any]]] = field(default_factory=list)  # From before that step.


def forget_compiled_code() -> None:
    """What Dynamo has learnt of dynamic sizes stays, since the fault may need it."""
    learnt = pgo._CODE_STATE
    torch._dynamo.reset()
    pgo._CODE_STATE = learnt


class Narrowing:
    def __init__(self, referee: Referee, seen: Outcome, on_compile: Callable[[], None]) -> None:
        self.referee = referee
        self.repeater = referee.repeater
        self.error = seen.error
        self.on_compile = on_compile
        torch._inductor.config.fx_graph_cache = False
        torch._functorch.config.enable_autograd_cache = False

    def run_afresh(self, context: AbstractContextManager[Any], backward: Tape | None = None) -> Outcome:
        self.on_compile()
        forget_compiled_code()
        with context, torch.autograd.set_multithreading_enabled(False):
            return self.repeater.run(backward=backward)

    def is_right(self, outcome: Outcome) -> bool:
        if self.repeater.on_any_rank(outcome.error is not None):
            return False
        return not self.repeater.on_any_rank(self.referee.first_difference(outcome) is not None)

    def shows_fault(self, outcome: Outcome) -> bool:
        """Any other failure comes from the way of compiling."""
        if not self.error:
            return not self.repeater.on_any_rank(outcome.error is not None) and not self.is_right(outcome)
        is_same = outcome.error is not None and type(root_error(outcome.error)) is type(root_error(self.error))
        return self.repeater.on_any_rank(is_same)

    def probe(self, way: Way, steps: Steps) -> bool:
        return self.shows_fault(self.run_afresh(way(steps)))

    def first_faulty(self, way: Way, faulty: Steps) -> Step:
        """`faulty` shows it, and no step at all does not."""
        sound = 0
        while len(faulty.taken) - sound > 1:
            steps = Steps((sound + len(faulty.taken)) // 2)
            if self.probe(way, steps) and len(steps.taken) > sound:
                faulty = steps
            else:
                sound = int(steps.limit)
        return faulty.taken[-1]

    def first_operation(self, stage: str, backend: str) -> Step:
        way = functools.partial(ways.with_start_compiled, stage, backend)
        steps = Steps()
        return self.first_faulty(way, steps) if self.probe(way, steps) and steps.taken else Step(stage, "")

    def in_dynamo(self) -> Step:
        if self.error:
            return Step("dynamo", "", stack_text(getattr(self.error, "real_stack", None) or []))
        eager, compiled = Tape(), Tape()
        self.repeater.run_eager(eager, eager)
        self.run_afresh(ways.with_backend(compiled.backend), compiled)
        return eager.first_missing(compiled) or Step("dynamo", "")

    def is_of_cuda_graphs(self) -> bool:
        if not torch.cuda.is_initialized():
            return False
        with torch._inductor.config.patch("triton.force_cudagraphs_warmup", True):
            return self.is_right(self.repeater.run())

    def locate(self) -> Fault:
        is_of_backend = isinstance(self.error, exc.BackendCompilerFailed)
        if isinstance(self.error, exc.TorchDynamoException) and not is_of_backend:
            return Fault(self.in_dynamo())
        if self.is_of_cuda_graphs():
            return Fault(Step("cuda-graphs", ""))
        whole, decomposed, plain = Steps(), Steps(), Steps(0)
        if not self.probe(ways.with_inductor, whole):
            return Fault(Step("reuse", ""))

        is_inductor = self.repeater.call.target.options.get("backend", "inductor") == "inductor"
        if is_inductor and not self.probe(ways.with_decompositions, decomposed):
            if not whole.taken or self.probe(ways.with_inductor, Steps(0)):
                return Fault(self.first_operation("inductor", "inductor"), decomposed.graphs)
            return Fault(self.first_faulty(ways.with_inductor, whole), decomposed.graphs)
        if not self.probe(ways.with_decompositions, plain):
            step = self.first_faulty(ways.with_decompositions, decomposed) if decomposed.taken else Step("backend", "")
            return Fault(step, plain.graphs)
        if not self.shows_fault(self.run_afresh(ways.with_backend(lambda graph, _: graph.forward))):
            return Fault(self.first_operation("aot-autograd", "aot_eager"))
        return Fault(self.in_dynamo())

    def is_right_afresh(self) -> bool:
        return self.is_right(self.run_afresh(contextlib.nullcontext()))

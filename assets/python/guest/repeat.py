"""Makes one of the job's calls again and again, compiled or not, each time with a backward pass."""

from __future__ import annotations

import contextlib
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import distributed

from . import tensors
from .calls import Call
from .state import State, is_same

GRADIENT = "the gradient of "


@dataclass
class Outcome:
    results: dict[str, torch.Tensor] = field(default_factory=dict)  # Outputs, changed inputs and gradients.
    error: BaseException | None = None
    has_drawn_random: bool = False


def root_error(error: BaseException) -> BaseException:
    inner = getattr(error, "inner_exception", None)
    return root_error(inner) if isinstance(inner, BaseException) else error


def cut_off(tensor: torch.Tensor) -> torch.Tensor:
    """So that no backward pass here runs through the job's own graph, and frees it."""
    return tensor.detach().requires_grad_().clone() if tensor.grad_fn else tensor


def collectives_so_far() -> dict[Any, int]:
    is_distributed = distributed.is_available() and distributed.is_initialized()
    groups = distributed.distributed_c10d._world.pg_map if is_distributed else ()
    return {group: group._get_sequence_number_for_group() for group in groups}


class Repeater:
    def __init__(self, call: Call) -> None:
        args = tuple(cut_off(value) if torch.is_tensor(value) else value for value in call.args)
        kwargs = {name: cut_off(value) if torch.is_tensor(value) else value for name, value in call.kwargs.items()}
        self.call = Call(call.target, args, kwargs)
        self.state = State(self.call)
        self.seeds: dict[tuple[str, torch.Size], torch.Tensor] = {}
        self.groups: list[Any] = []  # In which the call communicates.

    def on_any_rank(self, answer: bool) -> bool:
        """Ranks that the call joins must take each turn together."""
        for group in self.groups:
            flag = torch.tensor(int(answer), device="cuda" if "nccl" in distributed.get_backend(group) else "cpu")
            distributed.all_reduce(flag, distributed.ReduceOp.MAX, group)
            answer = bool(flag)
        return answer

    def seed_for(self, name: str, output: torch.Tensor) -> torch.Tensor:
        if (name, output.shape) not in self.seeds:
            generator = torch.Generator().manual_seed(len(self.seeds))
            numbers = torch.randn(output.shape, generator=generator, dtype=torch.float32, device="cpu")
            self.seeds[name, output.shape] = numbers.to(output.device, output.dtype)
        seed = self.seeds[name, output.shape]
        return seed if seed.dtype == output.dtype else seed.to(output.dtype)

    def forward(self) -> dict[str, Any]:
        return tensors.results_of(self.call.target.function(*self.call.args, **self.call.kwargs))

    def backward(self, outputs: dict[str, Any]) -> dict[str, torch.Tensor]:
        ends = {name: value for name, value in outputs.items() if torch.is_tensor(value) and value.grad_fn}
        kept = {name: kept.tensor for name, kept in self.state.tensors.items() if kept.tensor.requires_grad}
        starts = {name: tensor for name, tensor in kept.items() if tensor.is_leaf or "." not in name}
        # A call that has run its own backward pass has freed its graph.
        has_own_backward = any(self.state.tensors[name].has_other_gradient() for name in starts)
        if not ends or not starts or has_own_backward:
            return {}
        seeds = [self.seed_for(name, output) for name, output in ends.items()]
        gradients = torch.autograd.grad(list(ends.values()), list(starts.values()), seeds, allow_unused=True)
        return {GRADIENT + name: gradient for name, gradient in zip(starts, gradients) if gradient is not None}

    def changed(self) -> dict[str, torch.Tensor]:
        found = {}
        for name, tensor in tensors.inputs_of(self.call).items():
            kept = self.state.tensors.get(name)
            if not kept or not is_same(tensor, kept.values):
                found[name] = tensor
            if kept and kept.has_other_gradient() and tensor.grad is not None:
                found[GRADIENT + name] = tensor.grad
        return found

    def run(
        self, forward: AbstractContextManager[Any] | None = None, backward: AbstractContextManager[Any] | None = None
    ) -> Outcome:
        """Each pass runs within its context, if it is given one."""
        try:
            with forward or contextlib.nullcontext():
                outputs = self.forward()
            results = copies(outputs | self.changed())  # A CUDA graph writes over its outputs.
            # A plain run uses autograd's own thread, as the job will. A CUDA graph cannot be recorded in a thread
            # that has not warmed it up.
            is_plain = backward is None and torch._C._is_multithreading_enabled()
            with backward or contextlib.nullcontext(), torch.autograd.set_multithreading_enabled(is_plain):
                gradients = self.backward(outputs)
            return Outcome(results | copies(gradients), has_drawn_random=self.state.has_drawn_random())
        except Exception as error:
            return Outcome(error=error)
        finally:
            self.state.restore()

    def run_eager(
        self, forward: AbstractContextManager[Any] | None = None, backward: AbstractContextManager[Any] | None = None
    ) -> Outcome:
        before = collectives_so_far()
        with torch.compiler.set_stance("force_eager"):
            outcome = self.run(forward, backward)
        self.groups = [group for group, count in collectives_so_far().items() if count != before.get(group)]
        return outcome


def copies(values: dict[str, Any]) -> dict[str, torch.Tensor]:
    return {name: tensors.plain_values(value).clone() for name, value in values.items()}

"""All that a call can change, kept so that the same call can be made again."""

from __future__ import annotations

import contextlib
import random
from types import FunctionType, ModuleType
from typing import Any

import torch
from torch import nn

from . import tensors
from .calls import Call


def random_state() -> list[torch.Tensor]:
    return [torch.get_rng_state(), *([torch.cuda.get_rng_state()] if torch.cuda.is_initialized() else [])]


def is_same(one: torch.Tensor, other: torch.Tensor) -> bool:
    one, other = tensors.plain_values(one), tensors.plain_values(other)
    return one.dtype == other.dtype and one.device == other.device and bool(torch.equal(one, other))


class KeptTensor:
    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor
        self.data = tensor.data  # To write through this one does not count as a change for autograd.
        self.values = tensor.detach().clone()
        self.gradient = KeptTensor(tensor.grad) if tensor.is_leaf and tensor.grad is not None else None

    def has_other_gradient(self) -> bool:
        gradient = self.tensor.grad if self.tensor.is_leaf else None
        if gradient is None or self.gradient is None:
            return gradient is not None or self.gradient is not None
        return not is_same(gradient, self.gradient.values)

    def restore(self) -> None:
        if self.tensor.shape != self.data.shape:
            self.tensor.data = self.data
        if not is_same(self.tensor, self.values):
            self.tensor.data.copy_(self.values)
        if self.gradient:
            self.gradient.restore()
        if self.tensor.is_leaf and self.tensor.requires_grad:
            self.tensor.grad = self.gradient.tensor if self.gradient else None


class KeptContainer:
    def __init__(self, container: dict[Any, Any] | list[Any]) -> None:
        self.container = container
        self.items = self.items_now()

    def items_now(self) -> list[tuple[Any, Any]]:
        return list(self.container.items() if isinstance(self.container, dict) else enumerate(self.container))

    def restore(self) -> None:
        if [id(item) for _, item in self.items_now()] == [id(item) for _, item in self.items]:
            return
        self.container.clear()
        for key, item in self.items:
            if isinstance(self.container, dict):
                self.container[key] = item
            else:
                self.container.append(item)


class KeptVariables:
    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self.variables = tensors.variables_of(function)

    def restore(self) -> None:
        cells = dict(zip(self.function.__code__.co_freevars, self.function.__closure__ or ()))
        for name, value in self.variables.items():
            if name in cells:
                cells[name].cell_contents = value
            else:
                self.function.__globals__[name] = value


def keepers_of(holder: object) -> list[KeptContainer | KeptVariables]:
    if isinstance(holder, FunctionType):
        return [KeptVariables(holder)]
    if isinstance(holder, (dict, list)):
        return [KeptContainer(holder)]
    if isinstance(holder, nn.Module):
        return [KeptContainer(vars(holder)), KeptContainer(holder._buffers)]
    has_members = hasattr(holder, "__dict__") and not isinstance(holder, (type, ModuleType))
    return [KeptContainer(vars(holder))] if has_members else []


class State:
    def __init__(self, call: Call) -> None:
        found, self.holders = tensors.walk(tensors.roots_of(call), (torch.Tensor, torch.Generator))
        usable = {name: value for name, value in found.items() if not nn.parameter.is_lazy(value)}
        self.tensors = {name: KeptTensor(value) for name, value in usable.items() if torch.is_tensor(value)}
        self.generators = [(value, value.get_state()) for value in usable.values() if not torch.is_tensor(value)]
        self.containers = [keeper for holder in self.holders for keeper in keepers_of(holder)]
        self.random = random_state()
        self.python_random = random.getstate()

    def has_drawn_random(self) -> bool:
        return not all(map(torch.equal, self.random, random_state()))

    def restore(self) -> None:
        for container in self.containers:
            container.restore()
        for tensor in self.tensors.values():
            with contextlib.suppress(RuntimeError):  # It cannot be written, so the call did not either.
                tensor.restore()
        for generator, state in self.generators:
            generator.set_state(state)
        for set_state, state in zip((torch.set_rng_state, torch.cuda.set_rng_state), self.random):
            set_state(state)
        random.setstate(self.python_random)

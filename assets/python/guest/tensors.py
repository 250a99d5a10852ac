"""Finds the tensors that a call can reach, and sums each up in a few numbers."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

import torch
from torch import nn

from .calls import Call

MAX_VISITS = 100_000
MAX_ITEMS = 5000
MAX_OBJECTS_DEEP = 3  # Through a trainer or a logger, all of a program can be reached.
BUCKETS = 13
ROWS = 1 << 18


def variables_of(function: FunctionType) -> dict[str, object]:
    names = [*function.__code__.co_names]
    names += [name for inner in function.__code__.co_consts if inspect.iscode(inner) for name in inner.co_names]
    variables = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with contextlib.suppress(ValueError):  # It is not assigned yet.
            variables[name] = cell.cell_contents
    return variables


def parts_of(name: str, value: object) -> Iterator[tuple[str, object]]:
    """Each with its name as the user would write it."""
    if isinstance(value, torch._dynamo.OptimizedModule):
        yield name, value._orig_mod
    elif isinstance(value, nn.Module):
        plain = {key: item for key, item in vars(value).items() if key not in ("_parameters", "_buffers", "_modules")}
        members = {**value._parameters, **value._buffers, **value._modules, **plain}
        yield from ((f"{name}.{key}", item) for key, item in members.items() if not callable(plain.get(key)))
    elif isinstance(value, Mapping):
        for number, (key, item) in enumerate(value.items()):
            yield f"{name}[{key if isinstance(key, (str, int)) else number!r}]", item
    elif isinstance(value, (list, tuple)):
        yield from ((f"{name}[{number}]", item) for number, item in enumerate(value))
    elif isinstance(value, FunctionType):
        if "-packages/" not in value.__code__.co_filename:
            yield from variables_of(value).items()
    elif not isinstance(value, (type, ModuleType)):
        yield from ((f"{name}.{key}", item) for key, item in getattr(value, "__dict__", {}).items())


def walk(roots: Mapping[str, object], leaves: tuple[type, ...]) -> tuple[dict[str, Any], list[object]]:
    """The leaves by name, and all that holds them."""
    found: dict[str, Any] = {}
    seen: dict[int, object] = {}

    def visit(name: str, value: object, objects_deep: int) -> None:
        if isinstance(value, leaves):
            found[name] = value
        elif id(value) not in seen and len(seen) < MAX_VISITS and objects_deep <= MAX_OBJECTS_DEEP:
            seen[id(value)] = value
            is_container = isinstance(value, (nn.Module, Mapping, list, tuple))
            with contextlib.suppress(Exception):  # A job's objects may do anything when they are asked.
                for part in itertools.islice(parts_of(name, value), MAX_ITEMS):
                    visit(*part, objects_deep + (not is_container))

    for root in roots.items():
        visit(*root, 0)
    return found, list(seen.values())


def reach(roots: Mapping[str, object], leaves: tuple[type, ...] = (torch.Tensor,)) -> dict[str, Any]:
    return walk(roots, leaves)[0]


def roots_of(call: Call) -> dict[str, object]:
    """Its arguments, its module or object, and the variables that its code names."""
    roots = {f"argument {number + 1}": value for number, value in enumerate(call.args)} | call.kwargs
    subject = call.target.subject
    owner = subject if isinstance(subject, nn.Module) else getattr(subject, "__self__", None)
    function: Any = getattr(subject, "forward", subject)
    return {**roots, "self": owner, "function": inspect.unwrap(getattr(function, "__func__", function))}


def inputs_of(call: Call) -> dict[str, torch.Tensor]:
    return reach(roots_of(call))


def results_of(outputs: object) -> dict[str, object]:
    return reach({"output": outputs}, (torch.Tensor, int, float))


def plain_values(value: object) -> torch.Tensor:
    """A dense tensor of real numbers: of a distributed one, this rank's part."""
    if not isinstance(value, torch.Tensor):
        return torch.tensor(value, dtype=torch.float64, device="cpu")
    tensor = getattr(value, "_local_tensor", value).detach()
    tensor = tensor.values() if tensor.is_nested else tensor.to_dense()
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


@functools.cache
def signs(device: torch.device) -> torch.Tensor:
    bits = torch.randint(2, (ROWS, 1), generator=torch.Generator().manual_seed(0), device="cpu")
    return (2.0 * bits - 1).to(device)


def fingerprint(value: object) -> dict[str, object] | None:
    """Each element goes into one of the sums with a random sign, so the sums of two tensors lie about as far apart as
    the tensors do. None for a tensor that cannot be read."""
    try:
        tensor = plain_values(value)
        totals = torch.zeros(BUCKETS + 2, dtype=torch.float64, device=tensor.device)
        for chunk in tensor.reshape(-1).split(BUCKETS * ROWS):
            numbers = chunk.double()
            finite = numbers.nan_to_num(0, 0, 0)
            rows = nn.functional.pad(finite, (0, -len(finite) % BUCKETS)).view(-1, BUCKETS)
            totals[:BUCKETS] += (rows * signs(tensor.device)[: len(rows)]).sum(0)
            totals[-2] += finite.square().sum()
            totals[-1] += (numbers != finite).sum()
        *sums, squares, not_finite = totals.tolist()
    except (RuntimeError, TypeError):
        return None
    kind = str(value.dtype).removeprefix("torch.") if isinstance(value, torch.Tensor) else type(value).__name__
    return {"type": kind, "shape": list(tensor.shape), "norm": squares**0.5, "sums": sums, "not_finite": not_finite}

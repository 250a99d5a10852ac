"""Eager runs that show what rounding can do to a call's results: one in float64, and some that are shaken."""

from __future__ import annotations

import re
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

# Operators whose result depends on the order of a sum.
SUMS = re.compile(r"mm|conv|sum|mean|norm|softmax|attention|var|std|dot|linear|pool|index_add|scatter_add|embedding_")
PRODUCTS = re.compile(r"mm|conv|linear")


def is_narrow(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point() and value.dtype != torch.float64


class InFloat64(TorchDispatchMode):
    def __init__(self, widens_casts: bool) -> None:
        """Autograd casts each gradient to its tensor's type, and insists on that."""
        super().__init__()
        self.widens_casts = widens_casts

    def __torch_dispatch__(self, op: Any, _: object, args: Any = (), kwargs: Any = None) -> Any:  # noqa: ANN401
        if op.is_view or (op is torch.ops.aten._to_copy.default and not self.widens_casts):
            return op(*args, **(kwargs or {}))
        widened: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

        def widen(value: Any) -> Any:  # noqa: ANN401
            if is_narrow(value):
                wide = value.double()
                widened[id(wide)] = (value, wide)
                return wide
            return torch.float64 if isinstance(value, torch.dtype) and value.is_floating_point else value

        results = op(*tree_map(widen, args), **tree_map(widen, kwargs or {}))
        if op._schema.is_mutable or "batch_norm" in op.name():  # That one changes its statistics unsaid.
            for narrow, wide in widened.values():
                if not torch.equal(narrow.double(), wide):
                    narrow.copy_(wide)
        return tree_map(lambda value: widened.get(id(value), (value,))[0], results)


class Shaken(TorchDispatchMode):
    """Moves each sum a little further than another order would. A kink or a tie then shows what hangs on it."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.generator = torch.Generator().manual_seed(seed)
        self.coarsest = 0.0  # The epsilon of the narrowest type that was computed in.

    def __torch_dispatch__(self, op: Any, _: object, args: Any = (), kwargs: Any = None) -> Any:  # noqa: ANN401
        results = op(*args, **(kwargs or {}))
        for result in tree_leaves(results):
            if isinstance(result, torch.Tensor) and result.is_floating_point() and not op.is_view:
                epsilon = epsilon_of(op.name(), result)
                self.coarsest = max(self.coarsest, epsilon)
                if op.namespace == "aten" and SUMS.search(op.name()) and result.layout == torch.strided:
                    self.shake(result, epsilon)
        return results

    def shake(self, result: torch.Tensor, epsilon: float) -> None:
        is_half = epsilon > torch.finfo(torch.float32).eps  # Such sums are made in float32, and rounded once.
        noise = torch.randn(result.shape, generator=self.generator, dtype=torch.float32, device="cpu")
        moved = result.double() * (1 + noise.to(result.device).double() * epsilon * (0.5 if is_half else 8))
        result.copy_(moved)


def epsilon_of(op: str, result: torch.Tensor) -> float:
    allows_tf32 = torch.backends.cudnn.allow_tf32 if "conv" in op else torch.get_float32_matmul_precision() != "highest"
    is_tf32 = result.is_cuda and result.dtype == torch.float32 and PRODUCTS.search(op) and allows_tf32
    return float(torch.finfo(torch.float16 if is_tf32 else result.dtype).eps)

"""Finds the first line whose value is another when Dynamo's graph runs in place of its Python."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable
from typing import Any

import torch
from torch import fx
from torch.utils._python_dispatch import TorchDispatchMode

from .steps import Step, is_in_backward

MACHINERY = (os.path.dirname(torch.__file__), os.path.dirname(__file__))


def stack_text(frames: list[traceback.FrameSummary]) -> str:
    return "".join(traceback.format_list([frame for frame in frames if not frame.filename.startswith(MACHINERY)]))


class Tape(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.values: dict[tuple[object, ...], Step] = {}
        self.traced = ""  # The stacks of all nodes.

    def __torch_dispatch__(self, op: Any, _: object, args: Any = (), kwargs: Any = None) -> Any:  # noqa: ANN401
        result = op(*args, **(kwargs or {}))
        if type(result) is torch.Tensor and result.is_floating_point() and not op.is_view and "empty" not in op.name():
            key = (result.numel(), repr(float(result.double().sum())))
            frames = traceback.extract_stack()
            innermost = next(
                (
                    frame
                    for frame in reversed(frames)
                    if not frame.filename.startswith(MACHINERY[0]) and frame.filename != __file__
                ),
                None,
            )
            is_of_model = innermost is not None and not innermost.filename.startswith(MACHINERY)
            self.values.setdefault(
                key, Step("dynamo", str(op), stack_text(frames) if is_of_model else "", is_in_backward())
            )
        return result

    def backend(self, graph: fx.GraphModule, _: object) -> Callable[..., Any]:
        self.traced += "".join(node.stack_trace or "" for node in graph.graph.nodes)

        def run(*inputs: object) -> object:
            with self:
                return graph(*inputs)

        return run

    def first_missing(self, compiled: Tape) -> Step | None:
        """What lies between two graphs is not on the other tape either, so a line that was traced goes first."""
        missing = [step for key, step in self.values.items() if key not in compiled.values and step.stack]

        def was_traced(step: Step) -> bool:
            place = next(line for line in reversed(step.stack.splitlines()) if line.startswith("  File"))
            return step.is_backward or place.strip().rsplit(" in ", 1)[0] in compiled.traced

        return next(filter(was_traced, missing), missing[0] if missing else None)

"""Ways to compile with only the first so many of a stage's steps. Each is a context for a fresh compile."""

from __future__ import annotations

import contextlib
import functools
import inspect
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import torch
from functorch.compile import make_boxed_func, min_cut_rematerialization_partition
from torch import fx
from torch._dynamo.backends.common import aot_autograd
from torch._inductor import decomposition, lowering
from torch._inductor.graph import GraphLowering
from torch.fx.passes.graph_transform_observer import GraphTransformObserver

from .graphs import Part, is_operation

Backend = Callable[[fx.GraphModule, list[Any]], Callable[..., Any]]


@dataclass
class Step:
    stage: str
    name: str  # Of the operator, or of the pass.
    stack: str = ""
    is_backward: bool = False
    operator: str = ""  # That a pass changed first.
    author: Any = None  # The function that carries it out.

    @property
    def is_of_job(self) -> bool:
        author = inspect.unwrap(getattr(self.author, "func", self.author))
        module = getattr(author, "__module__", None) or "torch"
        namespace = "" if self.stage == "pass" else self.name.split(".")[0]
        is_builtin = namespace in ("", "aten", "prims", "inductor", "torch", "mkl", "mkldnn", "onednn", "quantized")
        return not is_builtin or module.split(".")[0] not in ("torch", "builtins", "functools")


@dataclass
class Steps:
    limit: float = math.inf
    taken: list[Step] = field(default_factory=list)
    graphs: list[tuple[fx.GraphModule, list[Any]]] = field(default_factory=list)  # Of AOTAutograd, with their inputs.

    def take(self, step: Step) -> bool:
        has_room = len(self.taken) < self.limit
        if has_room:
            self.taken.append(step)
        return has_room


def is_in_backward() -> bool:
    return torch._C._current_autograd_node() is not None


@contextlib.contextmanager
def with_backend(backend: Backend) -> Iterator[None]:
    """Unlike a stance, this keeps `fullgraph` and `dynamic`."""

    def compile_graph(_: object, graph: fx.GraphModule, inputs: list[Any], **__: object) -> Callable[..., Any]:
        return backend(graph, inputs)

    with (
        mock.patch.object(torch._TorchCompileInductorWrapper, "__call__", compile_graph),
        mock.patch.object(torch._TorchCompileWrapper, "__call__", compile_graph),
    ):
        yield


def with_decompositions(steps: Steps) -> contextlib.AbstractContextManager[None]:
    """AOTAutograd and Inductor's decompositions, and no generated code."""

    def decompose(op: Any, function: Callable[..., Any], *args: object, **kwargs: object) -> object:  # noqa: ANN401
        stack = fx.traceback.get_current_meta().get("stack_trace") or ""
        step = Step("decomposition", str(op), stack, is_in_backward(), author=function)
        return function(*args, **kwargs) if steps.take(step) else NotImplemented

    def keep_graph(graph: fx.GraphModule, _: object) -> Callable[..., Any]:
        def run(*inputs: Any) -> object:  # noqa: ANN401
            steps.graphs.append(
                (graph, [value.detach().clone() if torch.is_tensor(value) else value for value in inputs])
            )
            return graph(*inputs)

        return make_boxed_func(run)  # type: ignore[no-any-return]

    table = {op: functools.partial(decompose, op, each) for op, each in decomposition.select_decomp_table().items()}
    backend = aot_autograd(
        fw_compiler=keep_graph, decompositions=table, partition_fn=min_cut_rematerialization_partition
    )
    return with_backend(backend)


def describe(node: fx.Node) -> tuple[object, ...]:
    return (node.target, str(node.args), str(node.kwargs))


def apply_pass(steps: Steps, apply: Callable[..., Any], observer: Any, function: Any) -> object:  # noqa: ANN401
    if observer.passname.startswith("decompose_"):  # Nothing can be lowered without these.
        return apply(observer, function)
    step = Step("pass", observer.passname, is_backward=is_in_backward(), author=function)
    if not steps.take(step):
        return None
    graph = observer.gm.graph
    before = {node: describe(node) for node in graph.nodes if is_operation(node) and node.meta.get("stack_trace")}
    result = apply(observer, function)
    left = set(graph.nodes)
    gone = [node for node in before if node not in left]
    changed = [node for node in before if node in left and describe(node) != before[node]]
    for node in (gone or changed)[:1]:
        step.stack, step.operator = node.meta["stack_trace"], str(before[node][0])
    return result


def lower(steps: Steps, call: Callable[..., Any], graph: Any, op: Any, args: Any, kwargs: Any) -> object:  # noqa: ANN401
    node = graph.current_node
    gives_tensors = isinstance(node.meta.get("val"), (torch.Tensor, tuple, list))
    is_lowered = isinstance(op, torch._ops.OpOverload) and op in lowering.lowerings and op not in lowering.fallbacks
    if not is_lowered or not gives_tensors or op.is_view or op is torch.ops.aten.copy_.default:
        return call(graph, op, args, kwargs)
    stack = node.meta.get("stack_trace") or ""
    if steps.take(Step("lowering", str(op), stack, graph.is_backward, author=lowering.lowerings[op])):
        return call(graph, op, args, kwargs)
    return lowering.fallback_handler(op, add_to_fallback_set=False)(*args, **kwargs)


@contextlib.contextmanager
def with_inductor(steps: Steps) -> Iterator[None]:
    """As the job compiles. A later pass is left out, and a later operator is called as in eager mode."""

    def counted(owner: type, name: str, counter: Callable[..., Any]) -> Any:  # noqa: ANN401
        method = getattr(owner, name)
        return mock.patch.object(owner, name, lambda *args: counter(steps, method, *args))

    with (
        counted(GraphLowering, "call_function", lower),
        counted(GraphTransformObserver, "apply_graph_pass", apply_pass),
        counted(GraphTransformObserver, "apply_gm_pass", apply_pass),
    ):
        yield


def operator_of(node: fx.Node) -> str:
    is_registered = isinstance(node.target, (torch._ops.OpOverload, torch._ops.OpOverloadPacket))
    return str(node.target) if is_registered else f"torch.{getattr(node.target, '__name__', node.target)}"


def with_start_compiled(stage: str, backend: str, steps: Steps) -> contextlib.AbstractContextManager[None]:
    """The first operations of Dynamo's graphs go to that back end, and the rest run eagerly."""

    def split(graph: fx.GraphModule, _: object) -> Callable[..., Any]:
        operations = filter(is_operation, graph.graph.nodes)
        chosen = [node for node in operations if steps.take(Step(stage, operator_of(node), node.stack_trace or ""))]
        part = Part(graph, chosen)

        def run(*inputs: object) -> object:
            placeholders = (node for node in graph.graph.nodes if node.op == "placeholder")
            values = dict(zip(placeholders, inputs))
            interpreter = fx.Interpreter(graph, garbage_collect_values=False)
            given = [values[node] if node in values else interpreter.fetch_attr(node.target) for node in part.inputs]
            results = torch._dynamo.lookup_backend(backend)(part.module, given)(*given)
            values |= dict.fromkeys(part.nodes) | dict(zip(part.outputs, results))
            return interpreter.run(*inputs, initial_env=values)

        return run if chosen else graph.forward

    return with_backend(split)

"""Compiles the script of a cached graph under a mode and options, times it, and perhaps packages it."""

from __future__ import annotations

import ast
import re
import time
from collections.abc import Callable
from typing import Any

import torch
import torch._inductor
from torch._dynamo.repro.after_aot import run_repro
from torch._inductor.utils import fresh_inductor_cache


def load_graph(path: str) -> tuple[Any, list[Any]]:
    with open(path) as file:
        script = re.sub(r"(?ms)^os\.environ.*?[')]$", "", file.read())  # These would point at the user's cache.
    names: dict[str, Any] = {"__name__": "graph"}
    exec(compile(script, path, "exec"), names)
    tracing = "symbolic" if "reader.symint(" in script or "tracing_mode='symbolic'" in script else "real"
    graph, inputs = run_repro(names["mod"], names["load_args"], command="get_args", tracing_mode=tracing)
    return graph, list(inputs)


def chosen_options(mode: str, assignments: tuple[str, ...]) -> dict[str, object]:
    options: dict[str, object] = {}
    if mode:  # It replaces the mode that the graph was compiled with.
        modes = torch._inductor.list_mode_options()
        options = dict.fromkeys(modes["max-autotune"], False) | modes[mode]
    for name, _, text in (assignment.partition("=") for assignment in assignments):
        try:
            options[name] = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
        except (ValueError, SyntaxError):
            options[name] = text
    return options


def fastest_call(call: Callable[[], object]) -> float:
    """In milliseconds, after the calls in which kernels are tuned and CUDA graphs recorded."""
    times: list[float] = []
    while len(times) < 8 or (len(times) < 1000 and sum(times[3:]) < 0.5):
        torch.compiler.cudagraph_mark_step_begin()
        start = time.perf_counter()
        call()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * min(times[3:])


def copies(values: list[Any]) -> list[Any]:
    return [value.clone() if isinstance(value, torch.Tensor) else value for value in values]


def largest_difference(compiled: Callable[..., Any], graph: torch.fx.GraphModule, inputs: list[Any]) -> float | None:
    """Relative, over the outputs. None for a graph that draws random numbers."""
    if any(
        torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()) and "attention" not in str(node.target)
        for node in graph.graph.nodes
    ):
        return None
    expected = graph(*copies(inputs))
    largest = 0.0
    for actual, wanted in zip(compiled(*copies(inputs)), expected):
        if isinstance(wanted, torch.Tensor) and wanted.is_floating_point():
            actual, wanted = (value.double().nan_to_num(0, 0, 0) for value in (actual, wanted))
            largest = max(largest, float((actual - wanted).norm() / wanted.norm().clamp(min=1e-30)))
    return largest


def write_package(graph: torch.fx.GraphModule, inputs: list[Any], options: dict[str, object], path: str) -> None:
    """Its inputs are the graph's tensors, weights included, at the sizes that were first seen."""

    class Graph(torch.nn.Module):
        def forward(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
            rest = iter(tensors)
            outputs = graph(*(next(rest) if isinstance(value, torch.Tensor) else value for value in inputs))
            return [output for output in outputs if isinstance(output, torch.Tensor)]

    tensors = tuple(value for value in inputs if isinstance(value, torch.Tensor))
    program = torch.export.export(Graph(), tensors, strict=False)
    torch._inductor.aoti_compile_and_package(program, package_path=path, inductor_configs=options)
    torch._inductor.aoti_load_package(path)(*tensors)


@torch.no_grad()
def main(script: str, package: str, mode: str, *assignments: str) -> dict[str, object]:
    graph, inputs = load_graph(script)
    options = chosen_options(mode, assignments)
    for device in {value.device for value in inputs if isinstance(value, torch.Tensor)}:
        torch.compile(lambda x: x.sin() + 1)(torch.ones(64, device=device))

    traced = [node.meta.get("val") for node in graph.graph.nodes if node.op == "placeholder"]
    is_dynamic = any(isinstance(value, torch.SymInt) for value in traced)
    with fresh_inductor_cache():
        start = time.perf_counter()
        compiled = torch._inductor.compile(graph, traced if is_dynamic else inputs, options)
        compiled(*inputs)
        compile_seconds = time.perf_counter() - start
        run_milliseconds = fastest_call(lambda: compiled(*inputs))
        eager, _ = load_graph(script)  # Inductor has changed the other.
        difference = largest_difference(compiled, eager, inputs)
    eager_milliseconds = fastest_call(lambda: eager(*inputs))
    if package:
        write_package(*load_graph(script), options, package)
    return {
        "compile_seconds": compile_seconds,
        "run_milliseconds": run_milliseconds,
        "eager_milliseconds": eager_milliseconds,
        "difference": difference,
    }

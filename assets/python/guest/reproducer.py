"""Writes the smallest program that shows a fault with nothing of the job, and runs it to be sure."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch import fx
from torch._inductor import config

from . import UNOBSERVED
from .graphs import Part, is_operation, neighbourhood
from .narrow import Fault

REACH = 3
PROGRAM = """\
# PyTorch {version}. `graph` gives other results, or fails, when it is compiled.
from math import inf, nan
from pathlib import Path

import torch
import torch._inductor.config
import torch._inductor.inductor_prims
from torch import device

{settings}


{function}


def inputs():
    return torch.load(Path(__file__).with_name("inputs.pt"))


expected = graph(*inputs())
actual = torch.compile(graph, dynamic={dynamic}, mode={mode!r}, options={options!r})(*inputs())
torch.testing.assert_close(actual, expected, rtol={tolerance}, atol={absolute:.1e}, equal_nan=True)
"""
OWN_SETTINGS = ("cache", "compile_threads")


def settings_text() -> str:
    """Those that the job has changed, if they are plain values."""
    lines = []
    for name, value in config.get_config_copy().items():
        is_plain = isinstance(value, (bool, int, float, str)) and not any(word in name for word in OWN_SETTINGS)
        if is_plain and value != config._config[name].default and not name.startswith("_"):
            lines.append(f"torch._inductor.config.{name} = {value!r}")
    return "\n".join(lines)


def parts_around(fault: Fault) -> Iterator[tuple[fx.GraphModule, list[Any], Part]]:
    """The operation alone, then with its neighbours, and then its whole graph."""
    step = fault.step
    wanted = step.operator or step.name
    scored = [
        (2 * (node.stack_trace == step.stack) + 3 * (str(node.target) == wanted), graph, inputs, node)
        for graph, inputs in fault.graphs
        for node in filter(is_operation, graph.graph.nodes)
    ]
    if not scored:
        return
    _, graph, inputs, node = max(scored, key=lambda item: item[0])
    size = 0
    for nodes in ({node}, neighbourhood(node, REACH), set(filter(is_operation, graph.graph.nodes))):
        if len(nodes) > size:
            size = len(nodes)
            yield graph, inputs, Part(graph, nodes)


def function_text(part: Part) -> str:
    text = (
        part.module.code.strip().replace("def forward(self, ", "def graph(").replace("def forward(self)", "def graph()")
    )
    return "\n".join(line.split(";  ")[0] for line in text.splitlines())


@torch.no_grad()
def write_program(folder: Path, graph: fx.GraphModule, inputs: list[Any], part: Part, options: dict[str, Any]) -> None:
    interpreter = fx.Interpreter(graph, garbage_collect_values=False)
    interpreter.run(*inputs)
    values = [interpreter.env[node] for node in part.inputs]
    torch.save([value.clone() if torch.is_tensor(value) else value for value in values], folder / "inputs.pt")

    results = [interpreter.env[node] for node in part.outputs]
    numbers = [value for value in [*values, *results] if torch.is_tensor(value) and value.is_floating_point()]
    tolerance = 0.05 if any(value.element_size() < 4 for value in numbers) else 0.001
    sizes = [float(value.double().nan_to_num(0, 0, 0).abs().mean()) for value in numbers[-1:] if value.numel()]
    text = PROGRAM.format(
        version=torch.__version__,
        settings=settings_text(),
        function=function_text(part),
        dynamic=any(isinstance(node.meta.get("val"), torch.SymInt) for node in graph.graph.nodes),
        mode=options.get("mode"),
        options=options.get("options"),
        tolerance=tolerance,
        absolute=tolerance * max(sizes, default=1),
    )
    (folder / "repro.py").write_text(text)


def fails_alone(folder: Path, sign: str) -> bool:
    # No key has the job's own lowerings, so a graph that they spoilt would be a hit.
    variables = os.environ | {UNOBSERVED: "1", "TORCHINDUCTOR_FX_GRAPH_CACHE": "0", "TORCHINDUCTOR_AUTOGRAD_CACHE": "0"}
    done = subprocess.run([sys.executable, "repro.py"], cwd=folder, env=variables, capture_output=True, text=True)
    return done.returncode != 0 and sign in done.stderr


def write_reproducer(
    folder: Path, fault: Fault, options: dict[str, Any], sign: str, on_compile: Callable[[], None]
) -> bool:
    """`sign` is what its error must say."""
    folder.mkdir()
    for graph, inputs, part in parts_around(fault):
        on_compile()
        try:
            write_program(folder, graph, inputs, part, options)
        except Exception:  # An input cannot be saved, such as another graph.
            continue
        if fails_alone(folder, sign):
            return True
    return False

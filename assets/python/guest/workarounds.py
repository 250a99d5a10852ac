"""Lines that keep a job clear of a fault, the least costly first. Each is run, as it is shown, before it counts."""

from __future__ import annotations

import ast
import contextlib
import itertools
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch._inductor import config, decomposition, lowering

from .steps import Step

CONFIG = "import torch._inductor.config\ntorch._inductor.config."


@dataclass
class Workaround:
    id: str  # In kcache's catalogue of fixes.
    code: str
    undo: contextlib.AbstractContextManager[Any] = field(default_factory=contextlib.nullcontext)
    names: dict[str, Any] = field(default_factory=dict)


def eager_operator(step: Step) -> Workaround:
    lines = ["from torch._inductor import decomposition, lowering", f"op = torch.ops.{step.name}"]
    if step.stage == "decomposition":
        lines.append("decomposition.decompositions.pop(op, None)")
    lines.append("lowering.lowerings[op] = lowering.fallback_handler(op)")
    # No key has these tables, so the faulty code would otherwise still be found in the cache.
    lines.append(f'torch.compiler.config.cache_key_tag = "eager {step.name}"')
    undo = contextlib.ExitStack()
    undo.enter_context(mock.patch.dict(lowering.lowerings))
    undo.enter_context(mock.patch.dict(decomposition.decompositions))
    return Workaround("eager-operator", "\n".join(lines), undo)


def setting(name: str, value: object) -> Workaround:
    return Workaround("pass-off", f"{CONFIG}{name} = {value!r}", config.patch(name, getattr(config, name)))


def without_pass(step: Step) -> Workaround:
    if step.name.endswith("_pass") and getattr(config, step.name, None):
        return setting(step.name, None)
    return (
        setting("disabled_passes", step.name)
        if hasattr(config, "disabled_passes")
        else setting("pattern_matcher", False)
    )


def path_to_function(scope: ast.AST, line: int) -> list[str]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, (ast.ClassDef, ast.FunctionDef)) and node.lineno <= line <= (node.end_lineno or 0):
            return [node.name, *(path_to_function(node, line) if isinstance(node, ast.ClassDef) else [])]
    return []


def eager_function(step: Step) -> Iterator[Workaround]:
    """From the innermost on. Whoever holds a function already keeps the old one, so that may not be enough."""
    modules = {vars(module).get("__file__"): module for module in list(sys.modules.values()) if module}
    for file, line in reversed(re.findall(r'File "(.*)", line (\d+)', step.stack)):
        module = modules.get(file)
        if not module or module.__name__.split(".")[0] == "torch":
            continue
        path = path_to_function(ast.parse(Path(file).read_bytes()), int(line))
        owner = module
        for name in path[:-1]:
            owner = getattr(owner, name)
        if not path or path[-1] == "backward" or not hasattr(owner, path[-1]):
            continue
        is_main = module.__name__ == "__main__"
        function = ".".join(path if is_main else [module.__name__, *path])
        code = f"{function} = torch.compiler.disable({function})"
        undo = mock.patch.object(owner, path[-1], getattr(owner, path[-1]))
        yield Workaround("eager-function", code if is_main else f"import {module.__name__}\n{code}", undo, vars(module))


def with_backend(name: str) -> Workaround:
    code = f'torch.compiler.set_stance("default", force_backend="{name}")'
    return Workaround("plain-backend", code, torch.compiler.set_stance("default"))


def candidates(step: Step) -> Iterator[Workaround]:
    if step.stage in ("lowering", "decomposition"):
        yield eager_operator(step)
    if step.stage == "pass":
        yield without_pass(step)
    yield from itertools.islice(eager_function(step), 2)
    if step.stage != "dynamo":
        yield with_backend("eager" if step.stage == "aot-autograd" else "aot_eager")


def find_workaround(step: Step, is_right: Callable[[], bool]) -> Workaround | None:
    # These two were tried to find the stage.
    if step.stage == "cuda-graphs":
        return Workaround("no-replay", f"{CONFIG}triton.force_cudagraphs_warmup = True")
    if step.stage == "reuse":
        return Workaround("compile-again", "torch._dynamo.reset()")
    for workaround in candidates(step):
        with workaround.undo:
            workaround.names.setdefault("torch", torch)
            exec(workaround.code, workaround.names)
            if is_right():
                return workaround
    return None

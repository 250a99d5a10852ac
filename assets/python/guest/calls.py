"""Hands each outermost call of compiled code to an observer. Nothing is hooked that Dynamo would trace or guard."""

from __future__ import annotations

import functools
import gc
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import nn

Function = Callable[..., Any]


@dataclass
class Target:
    """What the job calls."""

    function: Function  # Compiled, or a module's that holds compiled ones.
    original: Any  # What torch.compile was given.
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def subject(self) -> object:
        """The module, where there is one."""
        owner = getattr(self.original, "__self__", None)
        return owner if isinstance(owner, nn.Module) else self.original

    @property
    def name(self) -> str:
        return str(getattr(self.subject, "__qualname__", type(self.subject).__name__)).rpartition("<locals>.")[2]


@dataclass
class Call:
    target: Target
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


Observer = Callable[[Call], Any]  # It makes the call.
is_inside = False
compiled_modules: weakref.WeakSet[nn.Module] = weakref.WeakSet()
watched_parents: weakref.WeakSet[nn.Module] = weakref.WeakSet()


def timed(function: Function, /, *args: object, **kwargs: object) -> tuple[Any, float]:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    start = time.perf_counter()
    outputs = function(*args, **kwargs)
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return outputs, time.perf_counter() - start


def watched(target: Target, observer: Observer) -> Function:
    function = target.function

    @functools.wraps(function)
    def call(*args: object, **kwargs: object) -> object:
        global is_inside
        if is_inside or (torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()):
            return function(*args, **kwargs)
        is_inside = True
        try:
            return observer(Call(target, args, kwargs))
        finally:
            is_inside = False

    vars(call).setdefault("_torchdynamo_inline", function)
    if "_torchdynamo_wrapper_id" in vars(call):
        vars(call)["_torchdynamo_wrapper_id"] = id(call)
    torch._dynamo.eval_frame.skip_code(call.__code__)  # type: ignore[attr-defined]
    return call


def watch_compiled_calls(observer: Observer, on_compile: Callable[[Target], None]) -> None:
    compile_function = torch.compile

    @functools.wraps(compile_function)
    def compile_and_watch(model: Any = None, **options: Any) -> Any:  # noqa: ANN401
        if model is None:
            return functools.partial(compile_and_watch, **options)
        compiled = compile_function(model, **options)
        if is_inside or compiled is model:
            return compiled
        is_module = isinstance(compiled, nn.Module)
        target = Target(compiled.forward if is_module else compiled, model, options)
        on_compile(target)
        if not is_module:
            return watched(target, observer)
        compiled.forward = watched(target, observer)
        return compiled

    vars(compile_and_watch)["_torchdynamo_inline"] = compile_function
    torch.compile = compile_and_watch


def watch_parent(parent: nn.Module, observer: Observer) -> None:
    """Through the attribute that `Module.compile` uses, which no copy or checkpoint of the module keeps."""
    is_compiled = parent in compiled_modules or isinstance(parent, torch._dynamo.OptimizedModule)
    if not is_compiled and parent not in watched_parents:
        vars(parent)["_compiled_call_impl"] = watched(Target(parent._call_impl, parent), observer)
        watched_parents.add(parent)


def holds_compiled(module: nn.Module) -> bool:
    return "_modules" in vars(module) and any(part in compiled_modules for part in module.modules())


def watch_parents_of(module: nn.Module, observer: Observer) -> None:
    """A model is then called alike, whether it is compiled whole or by block."""

    def on_adoption(parent: nn.Module, _name: str, child: nn.Module | None) -> None:
        if not is_inside and child is not None and holds_compiled(child):
            watch_parent(parent, observer)

    if not compiled_modules:
        nn.modules.module.register_module_module_registration_hook(on_adoption)
    compiled_modules.add(module)
    for part in module.modules():
        if part in watched_parents:
            watched_parents.remove(part)
            del vars(part)["_compiled_call_impl"]
    if any(module in parent.modules() for parent in watched_parents):
        return
    for other in gc.get_objects():
        if issubclass(type(other), nn.Module) and "_modules" in vars(other) and module in other.modules():
            watch_parent(other, observer)

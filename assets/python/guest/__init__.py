"""What runs inside a job that kcache rehearses, beside the recorder. core/runs/rehearsal.cpp gives it its settings.

`overlay` runs the job as a patch would leave it. `calls` hands each compiled call to an observer, and stops the job.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import random
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import overlay

UNOBSERVED = "KCACHE_UNOBSERVED"  # Set for a program that an observer starts itself.


def pin_variables(pinned: dict[str, str], scratch: str) -> None:
    """A job that names its own cache gets the scratch one. PyTorch may still choose folders within that."""
    put = type(os.environ).__setitem__

    def set_variable(variables: Any, name: str, value: str) -> None:  # noqa: ANN401
        is_foreign = name in pinned and not str(value).startswith(scratch)
        put(variables, name, pinned[name] if is_foreign else value)

    setattr(type(os.environ), "__setitem__", set_variable)  # noqa: B010
    for name in pinned.keys() & os.environ.keys():
        os.environ[name] = os.environ[name]  # Judges what the job was started with.


def after_import(wanted: str, action: Callable[[], None]) -> None:
    class Finder:
        def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
            if name != wanted or self not in sys.meta_path:
                return None
            sys.meta_path.remove(self)
            spec = importlib.util.find_spec(name)
            sys.meta_path.insert(0, self)  # This may be a mere question whether the module exists.
            if spec and spec.loader:
                execute = spec.loader.exec_module

                def execute_and_act(module: ModuleType) -> None:
                    execute(module)
                    action()

                vars(spec.loader)["exec_module"] = execute_and_act
            return spec

    sys.meta_path.insert(0, Finder())


def fix_random_state() -> None:
    """A job that sets no seed gets the same numbers in each run."""
    rank = os.environ.get("RANK", "")
    seed = int(rank) if rank.isdigit() else 0
    random.seed(seed)
    sys.modules["torch"].manual_seed(seed)
    if "numpy" in sys.modules:
        numpy_random = importlib.import_module("numpy.random")
        numpy_random.seed(seed)
        numpy_random.bit_generator.randbits = random.Random(seed).getrandbits  # For `default_rng()`.


def start() -> None:
    if UNOBSERVED in os.environ:
        return
    with open(os.path.join(os.path.dirname(__file__), "settings.json"), "rb") as file:
        settings = json.load(file)

    def observe() -> None:
        fix_random_state()
        observer = importlib.import_module("." + settings["observer"], __name__)
        observer.start(settings)

    overlay.start(settings["stand_ins"])
    pin_variables(settings["variables"], settings["scratch"])
    after_import("torch", observe)

"""Jobs that fill the caches beside Inductor's. Each prints whether it had to build. Name one to run it."""

import sys
from pathlib import Path

import torch


def extension():
    from torch.utils.cpp_extension import _get_build_directory, load

    library = Path(_get_build_directory("answer", verbose=False), "answer.so")
    before = library.exists() and library.stat().st_mtime_ns
    load("answer", [str(Path(__file__).with_name("answer.cpp"))], is_python_module=False)
    print("hit" if library.stat().st_mtime_ns == before else "built")


def halve(x):
    return x.sin() / 2


def shapes():
    torch.compiler.config.job_id = "nightly"
    fast = torch.compile(halve, backend="eager")
    for length in (4, 6):
        fast(torch.ones(length))
    print("hit" if torch._dynamo.utils.counters["stats"]["unique_graphs"] == 1 else "built")


def precompiled():
    torch._dynamo.config.caching_precompile = True
    torch.compile(halve)(torch.ones(4))
    torch._dynamo.precompile_context.PrecompileContext.save_to_dynamo_cache()
    print("built" if torch._dynamo.utils.counters["stats"]["unique_graphs"] else "hit")


globals()[sys.argv[1]]()

"""Loads a library that needs Python's or PyTorch's symbols, and perhaps calls an `int f(void)` in it."""

from __future__ import annotations

import ctypes
import os
import timeit


def main(library: str, symbol: str, needs: str, *timed: str) -> dict[str, object]:
    if needs == "torch":
        import torch

        ctypes.CDLL(os.path.join(os.path.dirname(torch.__file__), "lib", "libtorch_cpu.so"), ctypes.RTLD_GLOBAL)
    loaded = ctypes.PyDLL(library)
    return {
        "returned": loaded[symbol]() if symbol else None,
        "milliseconds": 1000 * min(timeit.repeat(loaded[symbol], repeat=10, number=1)) if timed else None,
    }

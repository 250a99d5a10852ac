"""Loads a .pt2 package. PyTorch loads all its models, whichever is named."""

from __future__ import annotations

from torch._inductor.package import load_package


def main(path: str, model: str) -> bool:
    load_package(path, model)
    return True

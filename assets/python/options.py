"""Lists Inductor's options with their defaults, or those that a mode sets."""

from __future__ import annotations

import torch._inductor
from torch._inductor import config


def main(mode: str) -> dict[str, object]:
    modes = torch._inductor.list_mode_options()
    if mode and mode not in modes:
        raise ValueError(f"there is no mode '{mode}'; there are {', '.join(modes)}")
    options = modes[mode] if mode else config.get_config_copy()
    plain = (bool, int, float, str, type(None))
    return {name: value if isinstance(value, plain) else repr(value) for name, value in options.items()}

"""Has PyTorch's own client read a key that is not there, and says which remote caches are on. Nothing is written."""

from __future__ import annotations

import importlib.util
import os


def main() -> dict[str, object]:
    if not importlib.util.find_spec("redis"):
        return {"has_client": False}
    from torch._inductor.remote_cache import RedisRemoteCacheBackend

    backend = RedisRemoteCacheBackend("kcache-probe")
    backend.get("pt2:kcache-probe::absent:c1")
    switches = {
        "FX_GRAPH": "graphs",
        "AUTOGRAD": "autograd",
        "AUTOTUNE": "tuning",
        "BUNDLED_AUTOTUNE": "bundled tuning",
    }
    return {
        "has_client": True,
        "is_reached": backend._redis is not None,  # It drops its client after a connection error.
        "caches": [
            name for key, name in switches.items() if os.environ.get(f"TORCHINDUCTOR_{key}_REMOTE_CACHE") == "1"
        ],
    }

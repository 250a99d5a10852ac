"""Explaining a log of a gigabyte, beside counting its lines."""

import random
from pathlib import Path

from measure import KCACHE, Contender, compare

FAILURE = """Traceback (most recent call last):
  File "/w/train.py", line 40, in <module>
    fast(batch)
torch._inductor.exc.InductorError: RuntimeError: Failed to find C compiler.
"""


def progress(step: int) -> str:
    loss, speed = random.uniform(1, 9), random.randrange(30_000, 50_000)
    return (
        f"step {step} | loss {loss:.4f} | lr 3.0e-4 | {speed} tokens/s\n"
        f"[rank{step % 8}]:2026-03-14 09:26:53,{step % 1000:03} INFO trainer.py:210] grad_norm {loss / 7:.3f}\n"
    )


def run(scratch: Path) -> None:
    log = scratch / "job.log"
    block = "".join(map(progress, range(10_000)))
    with log.open("w") as file:
        file.writelines([block] * (2**30 // len(block)) + [FAILURE])
    ours = Contender("`explain` of a 1 GiB log", [KCACHE, "explain", log])
    compare(ours, Contender("`wc -l`", ["wc", "-l", log]), rounds=3)

"""The diagnosis of a recorded run of 1,000 compiles, which `record` makes when the job ends."""

import os
import subprocess
import sys
from pathlib import Path

from measure import KCACHE, Contender, compare

# Each function is compiled, and then again for a second size.
FUNCTION = """
@torch.compile(backend="eager")
def step_{number}(x):
    return x.sin() * {number}


for rows in (4, 6):
    step_{number}(torch.ones(rows, 8))
"""


def run(scratch: Path) -> None:
    job, cache = scratch / "job.py", scratch / "cache"
    job.write_text("import torch\n" + "".join(FUNCTION.format(number=number) for number in range(500)))
    record: list[str | Path] = [KCACHE, "record", "--", sys.executable, job]
    subprocess.run(record, env=os.environ | {"TORCHINDUCTOR_CACHE_DIR": str(cache)}, cwd=scratch, check=True)
    why = Contender("`why` of 1,000 compiles", [KCACHE, "why", "--cache-dir", cache, "--python", sys.executable])
    compare(why, Contender("`time`", [KCACHE, "time", "--cache-dir", cache]), rounds=3)

"""What recording adds to a cold compile, and how much of that is PyTorch's own trace."""

import shutil
import sys
from pathlib import Path

from measure import KCACHE, PROJECT, Contender, compare


def run(scratch: Path) -> None:
    job = [sys.executable, "-B", PROJECT / "assets/demo/steps.py", "cpu", "train", "sample"]
    work = scratch / "work"
    environment = {"TMPDIR": str(work), "TORCHINDUCTOR_CACHE_DIR": str(work / "cache")}

    def start_cold() -> None:
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()

    recorded = Contender("`record`, a cold compile", [KCACHE, "record", "--", *job], start_cold, environment)
    compare(recorded, Contender("the job alone", job, start_cold, environment), rounds=3)

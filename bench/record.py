"""What recording adds to a cold compile, PyTorch's own trace included, and to the steps that follow it."""

import shutil
import sys
from pathlib import Path

from measure import KCACHE, PROJECT, Contender, compare

# A step so small that anything on its path would show. The job writes down its fastest thousand.
STEADY_JOB = """
import sys, timeit, torch

step = torch.compile(lambda x: (x.sin() * 2).sum())
x = torch.randn(64)
step(x)
with open(sys.argv[1], "w") as file:
    print(min(timeit.repeat(lambda: step(x), number=1000, repeat=200)), file=file)
"""


class SelfTimed(Contender):
    """The job's last argument is the file into which it writes its time."""

    def run(self) -> tuple[float, float]:
        _, peak = super().run()
        return float(Path(str(self.argv[-1])).read_text()), peak


def run(scratch: Path, rounds: int = 3) -> None:
    work = scratch / "work"
    environment = {"TMPDIR": str(work), "TORCHINDUCTOR_CACHE_DIR": str(work / "cache")}

    def start_cold() -> None:
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()

    job = [sys.executable, "-B", PROJECT / "assets/demo/steps.py", "cpu", "train", "sample"]
    recorded = Contender("`record`, a cold compile", [KCACHE, "record", "--", *job], start_cold, environment)
    compare(recorded, Contender("the job alone", job, start_cold, environment), rounds)

    job = [sys.executable, "-c", STEADY_JOB, scratch / "seconds"]
    recorded = SelfTimed("`record`, 1,000 steady steps", [KCACHE, "record", "--", *job], environment=environment)
    compare(recorded, SelfTimed("the job alone", job, environment=environment), rounds)

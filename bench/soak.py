"""Real PyTorch jobs compile and load in a loop while kcache prunes, repairs, rebuilds and is killed at random.

One loop of jobs has the default cache, which is pruned. The other has a cache of its own, and takes only its
precompiled header from the default one. Exits 1 if a job failed or computed a wrong result, or if kcache saw damage or
crashed.
"""

import argparse
import itertools
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import KCACHE

JOB = """
import random, sys, torch
random.seed(sys.argv[1])
for factor in random.sample(range(2, 14), 3):
    function = eval(f"lambda x: torch.softmax(x * {factor}, -1) + {factor}")
    x = torch.randn(8, 40)
    torch.testing.assert_close(torch.compile(function)(x), function(x))
"""
# The ages are far below the default, so that most of what a job comes back to is gone or about to go.
ACTIONS = [
    "prune --max-size 0 --min-age 20s --yes",
    "prune --max-files 40 --min-age 20s --yes",
    "prune --older-than 30s --min-age 20s --yes",
    "prune --unused --strip-ir --min-age 20s --yes",
    "prune --headers --min-age 20s --yes",
    "--cache-dir {other} prune --headers --min-age 20s --yes",
    "verify",
    "verify --repair --yes",
    "rebuild --missing -j1",
    "rebuild --all -j1",
]
# As from a container beside the jobs, where kcache cannot see them.
UNSEEING = ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]


def can_unshare() -> bool:
    return bool(shutil.which("unshare")) and subprocess.run([*UNSEEING, "true"], capture_output=True).returncode == 0


def run_jobs(name: str, environment: dict[str, str], deadline: float, chance: random.Random) -> Counter[str]:
    counts: Counter[str] = Counter()
    while time.time() < deadline:
        argv = [sys.executable, "-c", JOB, str(chance.random())]
        done = subprocess.run(argv, env=environment, capture_output=True, text=True)
        counts[f"jobs on {name}"] += 1
        if done.returncode != 0:
            counts["failed jobs"] += 1
            print(f"A job ended with {done.returncode}:\n{done.stderr[-3000:]}", flush=True)
    return counts


def run_kcache(other: Path, environment: dict[str, str], deadline: float, chance: random.Random) -> Counter[str]:
    counts: Counter[str] = Counter()
    prefixes = [[], UNSEEING] if can_unshare() else [[]]
    # They take turns, so that a short run has them all.
    for action in itertools.cycle(chance.sample(ACTIONS, len(ACTIONS))):
        if time.time() >= deadline:
            break
        time.sleep(chance.uniform(0, 2))
        words = [word.format(other=other) for word in action.split()]
        command = next(word for word in words if word in ("prune", "verify", "rebuild"))
        prefix = chance.choice(prefixes) if command == "prune" else []
        longest = 6 if command == "rebuild" else 0.04 if chance.random() < 0.4 else 60
        argv = [*prefix, str(KCACHE), "--json", *words]
        try:
            done = subprocess.run(
                argv, env=environment, capture_output=True, text=True, timeout=chance.uniform(0, longest)
            )
        except subprocess.TimeoutExpired:  # It was sent SIGKILL.
            counts["kills"] += 1
            continue
        counts[command] += 1
        counts["prunes from another PID namespace"] += bool(prefix)
        counts["prunes that removed something"] += command == "prune" and '"freed_bytes":0,' not in done.stdout
        if done.returncode != 0 and not (command == "rebuild" and done.returncode == 1):
            counts["faults of kcache"] += 1
            print(f"kcache {action} ended with {done.returncode}: {done.stdout}{done.stderr}", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", nargs="?", type=float, default=20, help="no job starts after this (default: 20)")
    parser.add_argument("seed", nargs="?", default="1")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="kcache-soak-") as scratch:
        other = Path(scratch) / "other"
        other.mkdir()
        (Path(scratch) / "torchinductor_soak").mkdir()
        on_default = os.environ | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "TMPDIR": scratch,
            "LOGNAME": "soak",
        }
        on_default.pop("TORCHINDUCTOR_CACHE_DIR", None)
        on_other = on_default | {"TORCHINDUCTOR_CACHE_DIR": str(other)}
        deadline = time.time() + 60 * arguments.minutes
        chances = [random.Random(f"{arguments.seed} {number}") for number in range(3)]
        with ThreadPoolExecutor(len(chances)) as pool:
            results = [
                pool.submit(run_kcache, other, on_default, deadline, chances[0]),
                pool.submit(run_jobs, "the pruned cache", on_default, deadline, chances[1]),
                pool.submit(run_jobs, "another cache", on_other, deadline, chances[2]),
            ]
    counts = sum((result.result() for result in results), Counter[str]())
    for name in sorted({*counts, "failed jobs", "faults of kcache"}):
        print(f"{counts[name]:6} {name}")
    sys.exit(bool(counts["failed jobs"] or counts["faults of kcache"]))


if __name__ == "__main__":
    main()

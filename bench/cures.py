"""What `kcache fix` saves on each job of architectures.py, as a Markdown table. It needs a Python with transformers."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from architectures import CONFIGURATIONS
from measure import KCACHE


def row_for(name: str, kcache: Path, budget: str) -> str:
    folder = Path(__file__).parent
    job = [sys.executable, "architectures.py", name]
    variables = os.environ | {"OMP_NUM_THREADS": "1", "TORCHINDUCTOR_COMPILE_THREADS": "1"}
    with tempfile.TemporaryDirectory(prefix="kcache-cures-") as cache:
        command = [str(kcache), "--cache-dir", cache, "--json", "fix", "--yes", "--budget", budget, "--", *job]
        report = json.loads(subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE).stdout)
    if "error" in report:
        return f"| {name} | {report['error']['message']} |"
    times = [f"{report[side]['compile_seconds']:.0f} s" for side in ("baseline", "result")]
    kept = [trial["fix_id"] for trial in report["trials"] if trial["kept"]]
    dropped = [f"{trial['fix_id']} ({trial['verdict']})" for trial in report["trials"] if not trial["kept"]]
    ending = [] if report["ending"] == "complete" else [report["ending"]]
    slowdown = f"{report['slowdown']:.2f}" if report["slowdown"] else "same"
    return "| " + " | ".join([name, *times, slowdown, ", ".join(kept), ", ".join(dropped + ending)]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CONFIGURATIONS))
    parser.add_argument("--kcache", type=Path, default=KCACHE)
    parser.add_argument("--budget", default="1h", help="for each job")
    parser.add_argument("--jobs", type=int, default=1, help="how many run side by side, each on one core")
    arguments = parser.parse_args()
    print("| Architecture | Compiling | With the patch | A step | Kept | Dropped |\n|---|---|---|---|---|---|")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for row in pool.map(lambda name: row_for(name, arguments.kcache.resolve(), arguments.budget), arguments.names):
            print(row, flush=True)


if __name__ == "__main__":
    main()

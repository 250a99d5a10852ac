"""Run the benchmarks, or those that are named, and print their figures as Markdown. See docs/performance.md."""

import os
import sys
import tempfile
from pathlib import Path

import browse
import engine
import explain
import faces
import probes
import record
import remote
import summary
import traces

BENCHMARKS = {
    "browse": browse.run,
    "traces": traces.run,
    "tenfold": browse.run_tenfold,
    "million": browse.run_million,
    "engine": engine.run,
    "explain": explain.run,
    "probes": probes.run,
    "record": record.run,
    "summary": summary.run,
    "remote": remote.run,
    "faces": faces.run,
}


def main() -> None:
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"there is no benchmark {', '.join(sorted(unknown))}; there are {', '.join(BENCHMARKS)}")
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # For its compiler and ccache.
    print("| What | Time | Beside | Its time | Ratio | Peak memory |\n|---|---|---|---|---|---|")
    for name in names:
        with tempfile.TemporaryDirectory(prefix="kcache-bench-") as scratch:
            BENCHMARKS[name](Path(scratch))


if __name__ == "__main__":
    main()

"""Reading a large cache, beside `du` and `openssl`, and at ten times the size."""

import json
import subprocess
import sys
from pathlib import Path

from measure import KCACHE, PROJECT, Contender, compare

PRUNE = "prune --max-size 100M --min-age 0s --dry-run"


def grow(root: Path, *arguments: str) -> Path:
    subprocess.run([sys.executable, "-B", PROJECT / "bench/grow.py", root, *arguments], check=True)
    return root


def kcache(label: str, root: Path, command: str) -> Contender:
    return Contender(label, [KCACHE, "--cache-dir", root, *command.split()])


def run(scratch: Path) -> None:
    root = grow(scratch / "cache", "100000")
    du = Contender("`du -s`", ["du", "-s", root])
    for label, command in (("stats", "stats"), ("ls --json", "ls --json"), ("prune --dry-run", PRUNE)):
        compare(kcache(f"`{label}`", root, command), du, rounds=7)
    compare(Contender("first rows, with start-up", [PROJECT / "build/bench/frames", root]), du, rounds=7)

    names = scratch / "keyed"
    patterns = ("??/*.py", "fxgraph/*/*/*", "aotautograd/*/*")
    names.write_text("\n".join(str(path) for pattern in patterns for path in root.glob(pattern)))
    digests = Contender("`openssl dgst` on the keyed files", ["xargs", "-a", names, "openssl", "dgst", "-sha256"])
    compare(kcache("`verify`", root, "verify"), digests, rounds=5)


def every_command(root: Path) -> list[str]:
    kernels = subprocess.check_output([KCACHE, "--cache-dir", root, "--json", "ls", "--grep", "triton_per_fused"])
    kernel = json.loads(kernels)["entries"][0]["id"]  # A larger cache starts with the same copies.
    return ["stats", "ls --json", PRUNE, "verify", "why", "where model.py", f"show {kernel}", "time", "autotune"]


def run_tenfold(scratch: Path) -> None:
    small, large = grow(scratch / "small", "10000", "small"), grow(scratch / "large", "100000", "small")
    for command in every_command(small):
        label = f"`{command.split()[0]}`, 100,000 files"
        compare(kcache(label, large, command), kcache("10,000 files", small, command), rounds=5)


def run_million(scratch: Path) -> None:
    """For the peak memory. The files may not all stay in the page cache."""
    root = grow(scratch / "cache", "1000000", "small")
    for command in ("ls --json", PRUNE, "why"):
        label = f"`{command.split()[0]}`, 1,000,000 files"
        compare(kcache(label, root, command), Contender("`du -s`", ["du", "-s", root]), rounds=1)

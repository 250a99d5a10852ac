"""Compiling real Inductor kernels through kcache, beside the bare compiler, ccache and xargs."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from measure import KCACHE, PROJECT, Contender, compare


def ask(root: Path, *arguments: object) -> Any:  # noqa: ANN401
    return json.loads(subprocess.check_output([KCACHE, "--cache-dir", root, "--json", *map(str, arguments)]))


def run(scratch: Path) -> None:
    root, own = scratch / "cache", scratch / "own"
    # A Python that has run PyTorch has its bytecode. This one keeps it outside the checkout.
    bytecode = {"PYTHONPYCACHEPREFIX": str(scratch / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    job = {"TORCHINDUCTOR_CACHE_DIR": str(root), "TMPDIR": str(scratch), **bytecode}
    subprocess.run([sys.executable, PROJECT / "assets/demo/steps.py", "cpu", "train"], env=os.environ | job, check=True)
    kernels = ask(root, "ls", "--kind", "cpp")["entries"]

    source = next(root / name for name in kernels[0]["files"] if name.endswith(".cpp"))
    build = ["run", source, "--emit", "o"]
    ours = [KCACHE, "--cache-dir", own, *build]
    bare = ask(own, *build, "--dry-run")["commands"][0]["argv"]
    bare[1], bare[-1] = source, scratch / "bare.o"
    miss = Contender("`run`, a miss", ours, lambda: shutil.rmtree(own, ignore_errors=True), bytecode)
    compare(miss, Contender("the compiler", bare), rounds=40)
    ccache = Contender("ccache's hit", ["ccache", *bare], environment={"CCACHE_DIR": str(scratch / "ccache")})
    compare(Contender("`run`, a hit", ours), ccache, rounds=300)

    commands = scratch / "commands"
    commands.write_text("".join(shlex.join(ask(root, "show", k["id"])["commands"][0]["argv"]) + "\n" for k in kernels))
    rebuild = Contender(
        f"`rebuild --all -j2`, {len(kernels)} kernels", [KCACHE, "--cache-dir", root, "rebuild", "--all", "-j2"]
    )
    quietly = f"xargs -a {shlex.quote(str(commands))} -P2 -L1 env 2>/dev/null"
    compare(rebuild, Contender("`xargs -P2`", ["sh", "-c", quietly]), rounds=8)

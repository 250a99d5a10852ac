"""What a frame and an idle minute cost, with a large cache open."""

import os
import pty
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

from grow import base32
from measure import KCACHE, PROJECT
from traces import long_trace

IDLE_SECONDS = 30


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def idle(label: str, program: subprocess.Popen[bytes]) -> None:
    before = -1.0
    for _ in range(60):  # Until the scan and what follows it are over.
        if cpu_seconds(program.pid) - before < 0.5:
            break
        before = cpu_seconds(program.pid)
        time.sleep(2)
    before = cpu_seconds(program.pid)
    time.sleep(IDLE_SECONDS)
    print(f"\n{label}, idle: {(cpu_seconds(program.pid) - before) / IDLE_SECONDS:.2%} of a core", flush=True)
    program.terminate()
    program.wait()


def drain(terminal: int) -> None:
    while os.read(terminal, 1 << 16):
        pass


def run(scratch: Path) -> None:
    root = scratch / "cache"
    subprocess.run([sys.executable, PROJECT / "bench/grow.py", root, "100000"], check=True)
    kernel = next(path for path in root.glob("??/*.py") if b"AsyncCompile()" not in path.read_bytes())
    text = kernel.read_bytes() + b"".join(b"    tmp%d = tl.load(in_ptr0 + (x0), xmask)\n" % n for n in range(50_000))
    key = "c" + base32(text.strip())[:51].decode().lower()
    (root / key[1:3]).mkdir(exist_ok=True)
    (root / key[1:3] / f"{key}.py").write_bytes(text)

    print("\n| A frame | Median | 99th percentile |\n|---|---|---|", flush=True)
    subprocess.run(
        [PROJECT / "build/bench/frames", root, key, long_trace(scratch, 1000, graph_lines=50_000)], check=True
    )

    environment = os.environ | {"XDG_CONFIG_HOME": str(scratch), "TERM": "xterm"}
    master, terminal = pty.openpty()
    threading.Thread(target=drain, args=[master], daemon=True).start()
    idle("terminal", subprocess.Popen([KCACHE, "--cache-dir", root], stdin=terminal, stdout=terminal, env=environment))
    if not shutil.which("Xvfb"):
        print("\nwindow, idle: skipped, since there is no Xvfb")
        return
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24"], stdout=subprocess.PIPE
    ) as server:
        assert server.stdout
        environment["DISPLAY"] = ":" + server.stdout.readline().decode().strip()
        idle("window", subprocess.Popen([KCACHE.with_name("kcache-ui"), "--cache-dir", root], env=environment))
        server.terminate()

"""Listing a server with 100,000 keys, beside `valkey-cli --scan`."""

import base64
import json
import socket
import subprocess
import sys
from pathlib import Path

from grow import DEMO, base32
from measure import KCACHE, Contender, compare

# The most recently used keys, which kcache fetches, hold a real graph. The others are small, to fit into memory.
KEYS, REAL_KEYS = 100_000, 2_500


def fill(port: int) -> None:
    graph = min(DEMO.glob("fxgraph/*/*/*"), key=lambda path: path.stat().st_size).read_bytes()
    value = json.dumps({"data": base64.b64encode(graph).decode(), "time_taken_ms": 1}).encode()
    with subprocess.Popen(
        ["valkey-cli", "-p", str(port), "--pipe"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as client:
        assert client.stdin
        for number in range(KEYS):
            key = b"pt2:fx-graph-v1::f%b:c1" % base32(b"%d" % number)[:51].lower()
            commands = [[b"SET", key, value if number >= KEYS - REAL_KEYS else b"{}"]]
            if number == KEYS - REAL_KEYS:
                commands.insert(0, [b"BLPOP", b"a pause of two seconds", b"2"])
            for words in commands:
                client.stdin.write(
                    b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in words)
                )


def run(scratch: Path) -> None:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    start = ["valkey-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", str(scratch)]
    with subprocess.Popen(start, stdout=subprocess.PIPE) as server:
        try:
            if not server.stdout or not any(b"Ready to accept" in line for line in server.stdout):
                sys.exit("valkey-server did not start")
            fill(port)
            listing = Contender(
                "`ls --json`, a server", [KCACHE, "--cache-dir", f"redis://127.0.0.1:{port}", "ls", "--json"]
            )
            compare(listing, Contender("`valkey-cli --scan`", ["valkey-cli", "-p", port, "--scan"]), rounds=5)
        finally:
            server.terminate()

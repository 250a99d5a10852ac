"""Signals a job that the given command starts, in each way that a user or a scheduler does. Prints what it got."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

JOB = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
print(os.getpid(), flush=True)
while True:
    print(int(signal.sigwait(signal.valid_signals())), flush=True)
"""
MARK = signal.SIGRTMAX


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "Z"


def family(pid):
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def deliveries(send):
    """Whatever is passed on comes before the mark, which is sent later."""
    send()
    got = [int(recorder.stdout.readline())]
    os.kill(recorder.pid, MARK)
    while (number := int(recorder.stdout.readline())) != MARK:
        got.append(number)
    return len(got)


keyboard, terminal = pty.openpty()
recorder = subprocess.Popen(
    [*sys.argv[1:], sys.executable, "-c", JOB],
    stdout=subprocess.PIPE,
    start_new_session=True,
    preexec_fn=lambda: os.open(os.ttyname(terminal), os.O_RDWR),
)
job = int(recorder.stdout.readline())
counts = {"Ctrl-C": deliveries(lambda: os.write(keyboard, b"\x03"))}
for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGTSTP, signal.SIGCONT, signal.SIGRTMIN):
    counts[f"{number} alone"] = deliveries(lambda n=number: os.kill(recorder.pid, n))
    counts[f"{number} to the group"] = deliveries(lambda n=number: os.killpg(recorder.pid, n))
counts["to each"] = deliveries(lambda: [os.kill(pid, signal.SIGUSR1) for pid in reversed(family(recorder.pid))])

recorder.kill()
while state(job) != "Z":
    time.sleep(0.01)
print(json.dumps(counts))

"""The commands `kcache` and `kcache-ui`, and `python -m kcache`."""

import os
import signal
import sys
from typing import NoReturn

from ._program import PROGRAMS, command


def become(program: str) -> NoReturn:
    # Python ignores these two, and a recorded job would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAMS / program, command(sys.argv[1:], program))


def main() -> NoReturn:
    become("kcache")


def window() -> NoReturn:
    become("kcache-ui")


if __name__ == "__main__":
    main()

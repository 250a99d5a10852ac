"""Runs a module that lies beside it in the user's Python. Usage: runner.py MODULE ANSWER_FILE ARGUMENT...

A module has a function `main`. What it returns is written as JSON to a file, since PyTorch prints what it likes.
"""

import importlib
import json
import os
import sys

if __name__ == "__main__":
    module, answer_file, *arguments = sys.argv[1:]
    del sys.argv[1:]
    sys.path.insert(0, os.path.dirname(__file__))
    answer = importlib.import_module(module).main(*arguments)
    with open(answer_file, "w") as file:
        json.dump(answer, file)

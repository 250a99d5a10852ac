"""Starts the recorder in each Python of a job. `kcache record` puts this folder on PYTHONPATH.

A job may start a Python of any age, so this file keeps to what all of them can run.
"""

import os
import sys


def start_recorder(folder: str) -> None:
    from importlib.machinery import SourceFileLoader

    loader = SourceFileLoader("kcache_recorder", os.path.join(folder, "recorder.py"))
    recorder = type(sys)(loader.name)
    loader.exec_module(recorder)
    recorder.start(folder)


def start_guest(folder: str) -> None:
    """It is there only when kcache rehearses the job."""
    import importlib.machinery
    import importlib.util

    spec = importlib.machinery.PathFinder.find_spec("kcache_guest", [folder])
    if spec and spec.loader:
        guest = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(guest)
        guest.start()


def run_next_sitecustomize(folders: "list[str]") -> None:
    """Python runs only the first on its path."""
    import importlib.machinery
    import importlib.util

    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", folders)
    if spec and spec.loader:
        module = importlib.util.module_from_spec(spec)
        if getattr(sys.modules.get(spec.name), "__file__", None) == __file__:
            sys.modules[spec.name] = module
        spec.loader.exec_module(module)


def main() -> None:
    folder = os.path.dirname(__file__)
    later_folders = sys.path[sys.path.index(folder) + 1 :] if folder in sys.path else []
    # The job's path is as without kcache, so a sitecustomize that hands on to the next does not come back here.
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    try:
        start_recorder(folder)
        start_guest(folder)
    except Exception:  # This Python is too old for PyTorch 2, or the recording has ended.
        pass
    run_next_sitecustomize(later_folders)


main()

"""Builds the programs with ./dev, and puts them into a wheel. That of the window has only what the other lacks."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DEV = Path(__file__).resolve().parent.parent / "dev"
PARTS = ("bin", "libexec", "lib/kcache", "share/kcache", "share/doc/kcache/licenses")


def install(component: str, prefix: Path) -> dict[str, Path]:
    """Its files by their names in the wheel. A wheel has no links, so a library goes in once, under its link's name."""
    # What pip sets for its own build would reach the Pythons that pixi installs.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    subprocess.run([DEV, "install", prefix, component], check=True, env=variables)
    # Nor has it empty folders, and in the demo one is what a failed compile left.
    for folder in prefix.glob("share/kcache/**/*_CxxBuild"):
        (folder / "kept").touch()
    paths = [path for part in PARTS for path in (prefix / part).rglob("*") if path.is_file()]
    linked = {path.parent / os.readlink(path) for path in paths if path.is_symlink()}
    return {f"kcache/_programs/{path.relative_to(prefix)}": path.resolve() for path in paths if path not in linked}


class ProgramsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.stage = tempfile.TemporaryDirectory()
        files = install("server", Path(self.stage.name, "server"))
        if self.metadata.name == "kcache-ui":
            window = install("window", Path(self.stage.name, "window"))
            files = {name: path for name, path in window.items() if name not in files}
        build_data["force_include"].update({str(path): name for name, path in files.items()})
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-manylinux_2_28_x86_64"  # The glibc of the sysroot in pixi.toml.

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()

"""Make a large cache out of copies of the demo's GPU entries. Usage: grow.py FOLDER FILES [small]

Each copy has keys of its own, and links only within itself. Every edit keeps its length, so pickles stay readable.
A small cache leaves out the large pickles, and shares those files of Triton's builds that a scan does not read.
"""

import base64
import hashlib
import os
import re
import sys
from pathlib import Path

DEMO = Path(__file__).resolve().parent.parent / "build/share/kcache/demo/cache"
# In a pickle, the byte before a name is its length, which reads as "4".
NAME = re.compile(rb"((?:[a-z2-7]{2}/)?[acf][a-z2-7]{51}|[A-Z2-7]{52}(?![A-Z2-7]))")
IMPORT = b"import triton.language as tl\n"  # In every Triton module and GPU wrapper, with room for a copy's number.


def base32(data: bytes) -> bytes:
    return base64.b32encode(hashlib.sha256(data).digest())[:52]


class Copy:
    def __init__(self, number: int) -> None:
        self.number = number
        self.names: dict[bytes, bytes] = {}

    def rename(self, name: bytes) -> bytes:
        if b"/" in name:
            key = self.rename(name[3:])
            return key[1:3] + b"/" + key
        if name not in self.names:
            fresh = base32(b"%d %b" % (self.number, name))
            self.names[name] = fresh if name.isupper() else name[:1] + fresh[:51].lower()
        return self.names[name]

    def rewrite(self, parts: list[bytes]) -> bytes:
        """`parts` is a text split at its names."""
        text = b"".join(self.rename(part) if index % 2 else part for index, part in enumerate(parts))
        return text.replace(IMPORT, (b"# copy %d" % self.number).ljust(len(IMPORT) - 1) + b"\n")


def grow(root: Path, wanted_files: int, is_small: bool) -> None:
    paths = [
        path
        for pattern in ("??/*.py", "triton/*/*/*", "fxgraph/*/*/*", "aotautograd/*/*")
        for path in DEMO.glob(pattern)
        if not (is_small and not path.suffix and path.stat().st_size > 100_000)
    ]
    # A wrapper's key depends on those of its kernels, so it comes after them.
    paths.sort(key=lambda path: (path.suffix != ".py", b"AsyncCompile()" in path.read_bytes()))
    originals = [(path, NAME.split(path.read_bytes())) for path in paths]
    shared: dict[Path, Path] = {}
    for number in range(wanted_files // len(paths) + 1):
        copy = Copy(number)
        for path, parts in originals:
            is_shared = is_small and path.suffix not in ("", ".py", ".ttir")
            content = b"" if is_shared and path in shared else copy.rewrite(parts)
            if path.suffix == ".py":
                copy.names[path.stem.encode()] = b"c" + base32(content.strip())[:51].lower()
            target = root / copy.rewrite(NAME.split(bytes(path.relative_to(DEMO)))).decode()
            if not path.suffix:
                target = target.with_name(base32(content)[:51].decode().lower())
            target.parent.mkdir(parents=True, exist_ok=True)
            if is_shared and shared.setdefault(path, target) != target:
                os.link(shared[path], target)
            else:
                target.write_bytes(content)


if __name__ == "__main__":
    grow(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] == ["small"])

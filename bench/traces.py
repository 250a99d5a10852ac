"""The whole diagnosis, as traces, compiles, ranks and old recordings grow."""

import hashlib
import json
import re
import shutil
from pathlib import Path

from grow import DEMO, base32
from measure import KCACHE, Contender, compare

LOG = max(DEMO.with_name("trace").iterdir(), key=lambda path: path.stat().st_size)
MINUTE = 60_000_000


def records_of_recompile() -> tuple[str, str, int]:
    """The demo's table of file names, and all records of a recompile that missed, with its frame."""
    records = re.split(r"(?m)^(?=[VIWE]\d{4} )", LOG.read_text(encoding="utf-8"))
    heads = [record.partition("\n")[0] for record in records]
    frame = re.findall(r'"frame_id": (\d+), "frame_compile_id": 1\b', "\n".join(heads))[0]
    own = f'"frame_id": {frame}, "frame_compile_id": 1,'
    names = "".join(record for record, head in zip(records, heads) if '{"str": ' in head)
    return names, "".join(record for record, head in zip(records, heads) if own in head), int(frame)


def numbered(text: str, frame: int, number: int) -> str:
    """As another recompile: later, for other sizes, and with other keys."""

    def other_key(match: re.Match[str]) -> str:
        return match[1] + base32(hashlib.sha256(f"{match[0]}{number}".encode()).digest())[:51].decode().lower()

    text = text.replace('"frame_compile_id": 1,', f'"frame_compile_id": {number},')
    text = text.replace(f'"{frame}/1"', f'"{frame}/{number}"')
    text = re.sub(r"(?<![\d.])1[78]\d{14}(?!\d)", lambda match: str(int(match[0]) + number * MINUTE), text)
    text = re.sub(r"\b([fa]|(?=[a-z2-7]{51}\] example_inputs))[a-z2-7]{51}\b", other_key, text)
    return text.replace("torch.Size([", f"torch.Size([{number}")


def long_trace(scratch: Path, compiles: int, graph_lines: int = 0) -> Path:
    names, recompile, frame = records_of_recompile()
    nodes = (f"\t# File: /model.py:{n} in f, code: x = x + 1\n\tadd_{n} = x + 1\n" for n in range(graph_lines // 2))
    first = re.sub(r'(?m)^.*\{"dynamo_output_graph".*\n', lambda match: match[0] + "".join(nodes), recompile)
    path = scratch / f"compiles-{compiles}.log"
    with path.open("w", encoding="utf-8") as file:
        file.write(names + numbered(first, frame, 1))
        file.writelines(numbered(recompile, frame, number) for number in range(2, compiles + 1))
    return path


def ranks(scratch: Path, count: int) -> Path:
    folder = scratch / f"ranks-{count}"
    folder.mkdir()
    text = LOG.read_text(encoding="utf-8")
    for rank in range(count):
        own = re.sub(r"(?m)^(V\d{4} \S+) \d+ ", rf"\1 {1000 + rank} ", text)
        own = own.replace(', "frame_id"', f', "rank": {rank}, "frame_id"')
        (folder / LOG.name.replace("trace_", f"trace_rank_{rank}_")).write_text(own, encoding="utf-8")
    return folder


def with_old_recordings(scratch: Path, count: int) -> Path:
    """The demo's cache and recording, and older copies of that recording's journal."""
    root = scratch / f"recordings-{count}"
    shutil.copytree(DEMO, root)
    shutil.copytree(DEMO.with_name("recording"), root / "kcache")
    lines = next(root.glob("kcache/*.jsonl")).read_text(encoding="utf-8").splitlines(keepends=True)
    for number in range(count):
        start = json.loads(lines[0]) | {"started": 1_700_000_000 + 3600 * number}
        old = root / f"kcache/20231114-221320-{number:06x}.jsonl"
        old.write_text(json.dumps(start) + "\n" + "".join(lines[1:]), encoding="utf-8")
    return root


def ask(label: str, command: str, trace: Path) -> Contender:
    return Contender(label, [KCACHE, "--cache-dir", DEMO, command, "--trace", trace])


def run(scratch: Path) -> None:
    many_ranks = ranks(scratch, 500_000_000 // LOG.stat().st_size)
    lines = Contender("`wc -l`", ["wc", "-l", *many_ranks.iterdir()])
    for command in ("time", "why"):
        compare(ask(f"`{command}`, 500 MB of traces", command, many_ranks), lines, rounds=7)

    compare(
        ask("`why`, 1,500 misses", "why", long_trace(scratch, 1500)),
        ask("150", "why", long_trace(scratch, 150)),
        rounds=5,
    )
    compare(ask("`why`, 160 ranks", "why", ranks(scratch, 160)), ask("16", "why", ranks(scratch, 16)), rounds=5)
    few, many = ([KCACHE, "--cache-dir", with_old_recordings(scratch, count), "why"] for count in (50, 500))
    compare(Contender("`why`, 500 old recordings", many), Contender("50", few), rounds=5)

"""What is particular to IPython and Jupyter: cells have no files, and a report is part of a page."""

from __future__ import annotations

import contextlib
import linecache
import re
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def current_shell() -> Any:  # noqa: ANN401
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def cell_labels() -> dict[str, str]:
    """By the name of the file that each cell was compiled as."""
    shell = current_shell()
    names = {file: shell.compile.format_code_name(file) for file in list(linecache.cache)} if shell else {}
    return {file: name[1] for file, name in names.items() if name}


@contextlib.contextmanager
def cells_as_files() -> Iterator[str | None]:
    """A source root that has each cell. None outside a notebook."""
    cells = cell_labels()
    if not cells:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        for file in cells:
            Path(folder, Path(file).name).write_text("".join(linecache.getlines(file)), encoding="utf-8")
        yield folder


def with_cell_labels(text: str) -> str:
    for file, label in cell_labels().items():
        text = text.replace(file, label).replace(Path(file).name, label)
    return text


def as_output(report: str) -> str:
    """The report's style and body. Its ids get a prefix, since a notebook may show several."""
    style = report[report.index("<style>") : report.index("</head>")]
    body = report[report.index("<header>") : report.rindex("</body>")]
    body = re.sub(r'(<(?:div|section) id=|<a [^<>]*?href="#)', rf"\1k{uuid.uuid4().hex[:8]}-", body)
    return f'{style}<div class=kcache style="padding:1em">{with_cell_labels(body)}</div>'


def diagnose_cell(line: str, cell: str) -> None:
    """%%kcache [NAME]: runs the cell, and then shows what it compiled and why."""
    from IPython.display import display

    from ._record import record

    shell = current_shell()
    # The magic's own line is the cell's first.
    source = shell.transform_cell(f"#%%kcache\n{cell}")
    file = shell.compile.cache(source, shell.execution_count - 1)
    code = compile(source, file, "exec")
    run = None
    try:
        with record(line.strip() or None) as run:
            exec(code, shell.user_global_ns, shell.user_ns)
    finally:
        if run:
            display({"text/html": run._repr_html_(), "text/plain": with_cell_labels(str(run))}, raw=True)

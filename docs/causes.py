"""Writes causes.md from the catalogue. With --check, it only says whether that file is up to date."""

import re
import sys
from pathlib import Path

import tomllib

DOCS = Path(__file__).resolve().parent
HEAD = """# Causes

Each finding has one of these ids as its `cause`. A real finding is more exact, and has your own names in place of the
words in capitals. `docs/causes.py` writes this page from
[the catalogue](../assets/catalogue/README.md).
"""


def plain(text: str) -> str:
    """Without its optional parts, and on one line of a table."""

    def argument(match: re.Match[str]) -> str:
        one, _, many = (match[2] or "").partition("/")
        return f"N {many or one + 's'}" if one else match[1].upper()

    text = re.sub(r"(?s)\[\[.*?]]", "", text)
    text = re.sub(r"(?<!\$)\{(\w+)(?::([\w/ -]+))?}", argument, text)
    lines = [f"<br>`{line.strip()}`<br>" if line.startswith("    ") else line for line in text.splitlines()]
    return " ".join(lines).replace("<br> <br>", "<br>").removesuffix("<br>").replace("|", "\\|")


def page() -> str:
    parts = [HEAD]
    for file in sorted(DOCS.parent.glob("assets/catalogue/*.toml")):
        causes = sorted(tomllib.loads(file.read_text()).get("cause", []), key=lambda cause: cause["id"])
        rows = [f"| `{cause['id']}` | {plain(cause['message'])} | {plain(cause['remedy'])} |\n" for cause in causes]
        if rows:
            parts.append(
                f"## {file.stem.capitalize()}\n\n| Cause | Means | What to do |\n|---|---|---|\n{''.join(rows)}"
            )
    return "\n".join(parts)


if "--check" not in sys.argv:
    (DOCS / "causes.md").write_text(page())
elif (DOCS / "causes.md").read_text() != page():
    sys.exit("docs/causes.md is out of date; `./dev lint --fix` writes it again")

"""Writes the parts of the manual that come from the code. Run it with `make docs`."""

import json
from collections.abc import Iterable
from pathlib import Path

from st_notebook.engine.grammar.cells import CELL_FLAGS
from st_notebook.files.session_json import schema
from st_notebook.notebook.verbs import VERBS

DOCS = Path(__file__).parents[1] / "docs"
_MARK = "<!-- `make docs` writes the rest of this page from the parser. -->"


def _table(head: str, rows: Iterable[tuple[str, str]]) -> str:
    lines = (
        f"| `{usage.strip()}` | {help} |".replace(" | off", r" \| off") for usage, help in rows
    )
    return "\n".join([f"| {head} | What it does |", "| --- | --- |", *lines])


def _reference() -> str:
    verbs = VERBS.values()
    parts = [
        "## Flags of `%%think`",
        _table("Flag", ((flag.usage, flag.help) for flag in CELL_FLAGS)),
        "## Verbs of `%think`",
        _table("Verb", ((f"{verb.name} {verb.takes}", verb.help) for verb in verbs)),
        "## Flags of the verbs",
        _table("Flag", ((f"{v.name} {f.usage}", f.help) for v in verbs for f in v.flags)),
    ]
    return "\n\n".join(parts)


def generated() -> dict[Path, str]:
    magics = DOCS / "magics.md"
    written = magics.read_text("utf-8").partition(_MARK)[0]
    return {
        magics: f"{written}{_MARK}\n\n{_reference()}\n",
        DOCS / "session.schema.json": json.dumps(schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, "utf-8")

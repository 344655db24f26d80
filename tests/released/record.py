"""Records the manual's examples, and the trees that they give. Run it at a release's commit:

python -m tests.released.record
"""

import json
import os
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ..support import ROOT
from ..support.shell import Shell
from .test_programs import FOLDER, blocks, trees_of


def dumps(value, pad=""):
    """JSON with a line for each record."""
    named, inner = isinstance(value, dict), pad + " "
    line = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or len(line) < 90 or (named and pad and "ref" in value):
        return line
    rows = [f"{json.dumps(k)}: {dumps(v, inner)}" for k, v in value.items()] if named else None
    body = ",\n".join(inner + row for row in rows or [dumps(v, inner) for v in value])
    return f"{line[0]}\n{body}\n{pad}{line[-1]}"


def record(page):
    parts = [("ipython", cell) for cell in blocks(page, "python", "ipython")]
    parts += [("sh", lines) for lines in blocks(page, "sh") if lines.startswith("st-notebook ")]
    program = FOLDER / f"{page.stem.lower()}.md"
    program.write_text("\n".join(f"```{kind}\n{body}```\n" for kind, body in parts), "utf-8")
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["ST_NOTEBOOK_STORE"] = str(Path("store.sqlite3").absolute())
        with closing(Shell()) as shell:
            program.with_suffix(".json").write_text(dumps(trees_of(program, shell)) + "\n", "utf-8")


if __name__ == "__main__":
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        if blocks(page, "python", "ipython"):
            record(page)

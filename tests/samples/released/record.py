"""Made these samples. It must run on the release's code, in a copy of it:

    old=$(mktemp -d) && git archive eb95a87 | tar -x -C "$old"
    cp -r --parents tests/released tests/samples/released "$old" && cd "$old"
    PYTHONPATH="$old" python -m tests.samples.released.record

with the venv's programs on the PATH. The model and the agent are scripted.
"""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import chdir, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import st_notebook
from st_notebook import current, load
from tests.released import RELEASED, surface, tree
from tests.released.test_programs import blocks, trees_of
from tests.released.test_surface import COMMANDS
from tests.support import ROOT, command, eventually
from tests.support.peers import DELEGATION, ours
from tests.support.shell import Shell


def dumps(value, pad=""):
    """JSON with a line for each record."""
    named, inner = isinstance(value, dict), pad + " "
    line = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or len(line) < 90 or (named and pad and "ref" in value):
        return line
    rows = [f'"{k}": {dumps(v, inner)}' for k, v in value.items()] if named else None
    body = ",\n".join(inner + row for row in rows or [dumps(v, inner) for v in value])
    return f"{line[0]}\n{body}\n{pad}{line[-1]}"


def save(name, value):
    (RELEASED / name).parent.mkdir(exist_ok=True)
    (RELEASED / name).write_text(value if isinstance(value, str) else dumps(value) + "\n", "utf-8")


@contextmanager
def fresh():
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["ST_NOTEBOOK_STORE"] = str(Path("store.sqlite3").absolute())
        with closing(Shell()) as shell:
            yield shell


def programs():
    shutil.copytree(ROOT / "notebooks/course", RELEASED / "course", dirs_exist_ok=True)
    sys.path.insert(0, str(RELEASED))
    found = {}
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        if cells := blocks(page, "python", "ipython"):
            lines = [("sh", b) for b in blocks(page, "sh") if b.startswith("st-notebook ")]
            found[f"manual-{page.stem.lower()}"] = [("ipython", c) for c in cells] + lines
    for path in (ROOT / "notebooks").glob("*.ipynb"):
        cells = [c for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code"]
        found[f"lesson-{path.stem}"] = [("ipython", "".join(c["source"]) + "\n") for c in cells]
    for name, parts in found.items():
        save(f"programs/{name}.md", "\n".join(f"```{kind}\n{body}```\n" for kind, body in parts))
        with fresh() as shell:
            save(f"programs/{name}.json", trees_of(RELEASED / f"programs/{name}.md", shell))


def latency(shell, cell):
    cell("%%think\nWhy did checkout latency triple on Tuesday?")
    cell("%%think --delegate --name where\nWhere?\n- Network: hops\n- Database: an index\n- GC")
    cell("ms = lambda p: (len(p.text), f'letters of {p.ref}')\n%think score where ms")
    shell.click("2b", reason="It's in the slow log")
    cell("%%think\nThe slow log shows 14 queries per request.")
    shell.click("2a", reason="The gateway moved too")  # a pick changed halfway
    cell("%%think --delegate\nWhich hop?\n- Gateway\n- Proxy\n- DNS")
    shell.press("offer", ref="4", text="缓存: cold after the deploy", reason="A hunch")
    cell("%%think --delegate --name fix\nHow do we warm it?\n- Replay\n- Preload\n- Wait")
    cell("%think pick fix.replay --reason typed first")
    shell.click("5b", reason="Clicked over the typed pick")
    cell("%%think --explore\nWhich keys?\n- Prices\n- Stock\n- Carts")
    shell.click("6c", "6a", reason="Both are hot")
    shell.click("6b", reason="A slip")
    shell.press("undo")
    cell("%%think\nA false start.")
    cell("%think undo")
    cell("%%think --branch gc --from where.gc\nPauses are flat at 8 ms.")
    cell("%%think --merge --done sufficient --confidence 0.9\nPreload the cache.")
    cell("%%think\nThe slow log shows 41 queries per request.", edit=4)


def scripted(messages, schema):
    about = messages[-1]["content"].partition("Go deeper into: ")[2].partition(":")[0]
    if schema["title"] != "proposals":
        return {"thought": f"A scripted conclusion: {about}.", "confidence": 0.7}
    labels = ["By test", "By package", "By hour"] if about else ["Cache", "Split", "Prune"]
    return {"thought": "A scripted step.", "proposals": [f"{x}: scripted" for x in labels]}


def build(shell, cell):
    shell.names["scripted"] = scripted
    cell("%think model --callable scripted")
    cell("%%think --auto\nHow do we halve the build time?")
    shell.click("2b", reason="The cheapest to try")
    eventually(lambda: len(current().thoughts) == 3)
    shell.click("3c", reason="It needs no new machine")
    eventually(lambda: current().thoughts[-1].mode == "done")


def play(story, shell, flags=""):
    cells = [f"%think new {story.__name__.title()} --author Night shift"]
    shell.run(cells[0] + flags, "c0")

    def cell(source, edit=None):
        at = edit or len(cells)
        cells[at : at + 1] = [source]
        shell.run(source, f"c{at}")

    story(shell, cell)
    return cells


def agent(shell):
    shell.run("%think watch .")
    with ours("--wait", "0") as peer:
        id = peer.call(DELEGATION)["sessionId"]
        shell.run("%think say Keep it simple.")
        shell.run("%think pick 1b --reason one file is enough")
        peer.call({"sessionId": id}, "await_decision")
        peer.call({"thought": "One table.", "selectProposal": "1b"})
        peer.call({"thought": "Two tables.", "isRevision": True, "revisesThought": 2})
        peer.call({"thought": "Or Redis?", "branchId": "redis", "branchFromThought": 1})
        peer.call({"thought": "SQLite.", "continuationMode": "done", "confidence": 0.8})
    shell.run("%think watch off")
    return id


def stored():
    with fresh() as shell:
        for story in (latency, build):
            name = f"stored/{story.__name__}"
            shell.restart()
            save(f"{name}.cells.json", play(story, shell))
            save(f"{name}.tree.json", tree(current()))
            current().export(RELEASED / f"{name}.session.json")
        shell.restart()
        command("export", agent(shell), RELEASED / "stored/agent.session.json", check=True)
        save("stored/agent.tree.json", tree(load(RELEASED / "stored/agent.session.json")))
        with closing(sqlite3.connect("store.sqlite3")) as database:
            lines = [
                f"PRAGMA {key} = {database.execute(f'PRAGMA {key}').fetchone()[0]};"
                for key in ("journal_mode", "application_id", "user_version")
            ]
            dump = "\n".join([*lines, *database.iterdump(), ""])
        save("stored/store.sql", dump.replace(os.getcwd(), "{folder}"))
    for story in (latency, build):
        with fresh() as shell:
            play(story, shell, " --answers answers.json")
            shutil.copy("answers.json", RELEASED / f"stored/{story.__name__}.answers.json")


if __name__ == "__main__":
    assert Path(st_notebook.__file__).is_relative_to(ROOT) and not (ROOT / ".git").exists()
    programs()
    stored()
    with fresh() as shell:
        for part in ("signatures", "steps", "attributes", "tools"):
            save(f"surface/{part}.json", getattr(surface, part)())
        save("surface/magics.json", surface.magics(shell))
        save("surface/command-line.json", surface.command_line(COMMANDS))

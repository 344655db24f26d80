"""A simulated notebook editor, around a real IPython in this process.

It does what JupyterLab and the companion do, message for message, but draws nothing. That makes it
quick enough for thousands of sequences. `lab.Notebook` has the same methods for the real thing.
"""

import json
import os
import re
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import nbformat
from comm import DummyComm

from st_notebook.model.run import runs_of
from st_notebook.notebook import figures, output, outputs
from st_notebook.notebook.state import kernel_state
from st_notebook.page.saved import MIME
from st_notebook.page.typed import with_lines
from st_notebook.workbench.controls import Controls
from st_notebook.workbench.frames import option_text, panel_of, view_key

from .shell import Shell
from .stories import LOAD


@dataclass(eq=False)
class Cell:
    id: str
    source: str
    outputs: list = field(default_factory=list)  # each a display id, and its data
    said: str = ""
    failed: bool = False
    has_run: bool = False


def _is_a_mark(data):
    return '"stn-behind ' in data.get("text/html", "")


def _as_json(data):
    return json.loads(json.dumps(data))


class SimulatedPage:
    """`host` is "lab" (with the companion), "vscode", "colab" or "nbconvert"."""

    def __init__(self, cells=(), host="lab", name="notebook.ipynb"):
        self.host, self.path = host, Path(name).absolute()
        self._ids = count()
        self.cells = [self._new(source) for source in (LOAD, *cells)]
        self._request, self._running, self._inbox = {}, None, []
        self._views = count(1)
        self._shift, self._who = 0, "page"
        self._patches = ExitStack()
        self.shell = Shell()
        ipython = self.shell.ipython
        kernel = SimpleNamespace(get_parent=lambda _: self._request)
        for change in (
            patch.object(ipython, "kernel", kernel, create=True),
            patch.object(ipython.display_pub, "publish", self._publish),
            patch("comm.create_comm", self._open_comm),
            patch.object(figures, "picture", lambda *_: ""),
            patch.object(outputs, "_STILL", 3600),
            patch.object(output.CellOutput, "stay_on_the_page", lambda *_: None),
            patch.object(output.CellOutput, "go_live", lambda *_: None),
            patch.object(output.CellOutput, "_go_live_later", lambda *_: None),
            patch.dict(os.environ),
        ):
            self._patches.enter_context(change)
        self.restart()

    def close(self):
        self.shell.close()
        self._patches.close()

    def _new(self, source, id=None):
        return Cell(id or f"{self.path.stem}-{next(self._ids)}", source)

    def index(self, id):
        return [cell.id for cell in self.cells].index(id)

    def _cell(self, id):
        return next((cell for cell in self.cells if cell.id == id), None)

    @property
    def sources(self):
        return [cell.source for cell in self.cells]

    # The kernel

    def restart(self):
        self._request = {}
        self.shell.run("%unload_ext st_notebook")
        self.shell.names.pop("__vsc_ipynb_file__", None)
        os.environ.pop("JPY_SESSION_NAME", None)
        if self.host == "vscode":
            self.shell.names["__vsc_ipynb_file__"] = str(self.path)
            self._shift += 1
        elif self.host != "colab":
            os.environ["JPY_SESSION_NAME"] = str(self.path)
        self._comm, self._rewritten, self._told, self.marks = None, 0, set(), {}
        self._inbox.clear()
        self._controls, self._sent = {}, {}
        for cell in self.cells:
            cell.outputs = [(None, data) for _, data in cell.outputs]

    def reload(self):
        """The browser's page is loaded again, and the kernel goes on."""
        self._who, self._told, self._sent, self.marks = f"{self._who}+", set(), {}, {}
        for cell in self.cells:
            cell.outputs = [(None, data) for _, data in cell.outputs]
        self._send(hello=True)
        self._deliver()

    def run(self, *indices):
        """Queues them together, as Run All does, but goes on after an error."""
        queue = [(self.cells[at], self.cells[at].source) for at in indices]
        view = self._view()
        brief = {name: value for name, value in view.items() if name != "order"}
        for cell, _ in queue:
            cell.outputs, cell.has_run = [], True
            self._told.add(cell.id)
        for cell, source in queue:
            id, self._request = cell.id, {"metadata": {"st_notebook": view}}
            if re.search(r"%think\s+(whatif|review)|%think\b.*--code", source):
                down = enumerate(self.cells[: self.index(id) + 1], 1)
                above = [[at, each.id, each.source, False] for at, each in down]
                self._request = {"metadata": {"st_notebook": view | {"above": above}}}
            if self.host == "vscode":
                place = int(cell.id.rpartition("-")[2]) + self._shift
                id, self._request = f"vscode-notebook-cell:{self.path}#W{place}sZmlsZQ%3D%3D", {}
            elif self.host == "colab":
                id, self._request = None, {"metadata": {"colab": {"cell_id": cell.id}}}
            elif self.host == "nbconvert":
                id, self._request = None, {}
            view = brief if re.search(r"^\s*%%?think", source, re.M) else view
            self._running = cell
            cell.failed, cell.said = self.shell.attempt(source, id)
            cell.said += "".join(data["text/plain"] for _, data in cell.outputs)
            self._running, self._request = None, {}
        self._deliver()
        return "".join(cell.said for cell, _ in queue)

    def run_all(self):
        return self.run(*range(len(self.cells)))

    def again(self):
        """Restart and Run All."""
        self.restart()
        return self.run_all()

    def _publish(self, data, metadata=None, transient=None, update=False, **_):
        id = (transient or {}).get("display_id")
        if self._running and not update:
            self._running.outputs.append((id, _as_json(data)))
        for cell in self.cells if update else ():
            cell.outputs = [(at, _as_json(data) if at == id else old) for at, old in cell.outputs]

    # The companion

    def _open_comm(self, target_name, **more):
        if target_name != "st_notebook":  # a widget's
            return DummyComm(target_name=target_name, **more)
        self._comm = SimpleNamespace(close=lambda: None, send=self._hear)
        self._comm.on_msg = lambda callback: setattr(self._comm, "callback", callback)
        self._send(hello=True)
        return self._comm

    def _view(self):
        return {
            "who": self._who,
            "number": next(self._views),
            "path": self.path.name,
            "order": [cell.id for cell in self.cells],
            "rewritten": self._rewritten,
        }

    def _send(self, **more):
        if self._comm:
            outputs = [
                [cell.id, cell.source, data[MIME], data["text/plain"]]
                for cell in self.cells
                for _, data in cell.outputs
                if MIME in data and cell.id not in self._told
            ]
            self._told.update(id for id, *_ in outputs)
            sources = [[c.id, c.source] for c in self.cells if self._sent.get(c.id) != c.source]
            self._sent.update(sources)
            news = {"outputs": outputs, "sources": sources}
            self._inbox.append(_as_json(self._view() | more | news))

    def _deliver(self):
        while self._inbox:
            self._comm.callback({"content": {"data": self._inbox.pop(0)}})

    def _hear(self, message):
        message = _as_json(message)
        if message["to"] != self._who:  # then another browser changes the document
            return
        if edit := message.get("rewrite"):
            self._rewritten = edit["number"]
            if cell := self._cell(edit["cell"]):
                cell.source = with_lines(cell.source, edit["lines"])
        if (steps := message.get("steps")) and (cell := self._cell(steps["cell"])):
            for _, data in cell.outputs:
                if MIME in data:
                    data[MIME] = steps["data"]
        if (figure := message.get("figure")) and (cell := self._cell(figure["cell"])):
            for _, data in cell.outputs:
                if MIME in data and "stn-out" in data["text/html"]:
                    data.update(figure["data"])
        if (lost := message.get("output")) and (cell := self._cell(lost["cell"])):
            others = [out for out in cell.outputs if MIME not in out[1]]
            if lost["isNewer"] or others == cell.outputs:
                cell.outputs = [*others, (None, lost["data"])]
        for id, mark in message.get("lasting", {}).items():
            if cell := self._cell(id):
                cell.outputs = [out for out in cell.outputs if not _is_a_mark(out[1])]
                cell.outputs += [(None, mark["data"])] if mark and cell.has_run else []
        self.marks.update(message.get("marks", {}))

    def _changed(self):
        self._send()
        self._deliver()

    def mark(self, at):
        """What is said under the cell or, with no companion, about it in the workbench."""
        cell, editor = self.cells[at], kernel_state().editor
        unlisted = editor.outputs.marks(is_listed=False).items()
        about = (text for id, text in unlisted if editor.page.order.get(id).source == cell.source)
        lasting = (
            data["text/plain"].split("\n")[0] for _, data in cell.outputs if _is_a_mark(data)
        )
        return self.marks.get(cell.id) or next(about, "") or next(lasting, "")

    def shown(self, at):
        """A cell's saved output as text, once the page has been still for a moment."""
        kernel_state().editor.outputs.redraw()
        return "".join(data["text/plain"] for _, data in self.cells[at].outputs)

    def trouble(self):
        """The cells that show an error or a mark, each with what it says."""
        said = (
            (at, cell.said * cell.failed or self.mark(at)) for at, cell in enumerate(self.cells)
        )
        return {at: text for at, text in said if text}

    # Editing

    def insert(self, at, source):
        self.cells.insert(at, self._new(source))
        self._changed()

    def add(self, *sources):
        """Types each into a new cell at the bottom, and runs it."""
        said = ""
        for source in sources:
            self.insert(len(self.cells), source)
            said += self.run(len(self.cells) - 1)
        return said

    def edit(self, at, source):
        self.cells[at].source = source
        self._changed()

    def move(self, at, to):
        self.cells.insert(to, self.cells.pop(at))
        self._changed()

    def delete(self, at):
        del self.cells[at]
        self._changed()

    def save(self):
        book = nbformat.v4.new_notebook()
        for cell in self.cells:
            outputs = [nbformat.v4.new_output("display_data", data) for _, data in cell.outputs]
            saved = {
                "id": cell.id,
                "outputs": outputs,
                "execution_count": 1 if cell.has_run else None,
            }
            book.cells.append(nbformat.v4.new_code_cell(cell.source, **saved))
        self.path.write_text(json.dumps(book))
        return self.path

    def save_as(self, name):
        """Goes on in a copy of the file, with a kernel of its own."""
        self.path = Path(name).absolute()
        self.save()
        self.restart()

    # The workbench

    @property
    def _workbench(self):
        state = kernel_state()
        if state.log not in self._controls:
            self._controls[state.log] = Controls(state.log, state.output._host)
        return self._controls[state.log]

    @property
    def panel(self):
        controls = self._workbench
        return panel_of(controls.log, controls.looking) | controls.panel()

    def press(self, command, **arguments):
        controls = self._workbench
        sources = {
            cell.id: cell.source if re.search(r"%think|picked\(", cell.source) else ""
            for cell in self.cells
        }
        key = view_key(controls.log)
        result, edits = controls.run(command, key, arguments, sources if self._comm else None)
        self.apply(edits)
        for run in runs_of(controls.log):
            run.wait()
        return result

    def apply(self, edits):
        for edit in edits:
            if edit["source"] is None:
                del self.cells[self.index(edit["cell"])]
            elif edit["after"] or edit["before"]:
                at = self.index(edit["after"] or edit["before"]) + bool(edit["after"])
                self.cells.insert(at, self._new(edit["source"], edit["cell"]))
            else:
                cell = self._cell(edit["cell"])
                assert cell.source == edit["was"]
                cell.source, cell.outputs, cell.has_run = edit["source"], [], False
        written = (e["cell"] for e in edits if e["run"] and e["source"] is not None)
        self.run(*sorted(map(self.index, written)))
        self._changed()

    def click(self, ref, reason=""):
        proposal = self._workbench.log.tree.proposal(ref)
        self.press("pick", options=[{"ref": ref, "text": option_text(proposal)}], reason=reason)

    def offer(self, ref, text, reason=""):
        self.press("offer", ref=ref, text=text, reason=reason)

    def keep(self, ref):
        self.press("keep", ref=ref)

    def undo(self):
        self.press("undo")

    def redo(self):
        self.press("redo")

    def python(self, code):
        """Runs code outside any cell, and returns what it printed."""
        return self.shell.run(code)

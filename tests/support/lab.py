"""A Jupyter server, and a notebook open in Chromium."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import nbformat
from playwright.sync_api import Error, expect, sync_playwright

expect.set_options(timeout=30_000)
_names = count(1)
_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
}
_CLOSE_DOCUMENTS = """() => {
    const { shell } = jupyterapp;
    shell.collapseRight();
    for (const widget of [...shell.widgets("main")]) widget.dispose();
    // anywidget leaves its style sheets behind, and a later workbench must bring its own.
    for (const style of document.querySelectorAll('style[id^="st_notebook"]')) style.remove();
    getSelection().removeAllRanges();
}"""
_IS_AS_NEW = """document.body.dataset.jpThemeLight === "true"
    && !document.querySelector(".stn, .jp-Notebook, .jp-Dialog")"""


def chromium_path():
    """The headless shell is the same engine, without a window that takes 2 s to build."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        yield browser
        browser.close()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class SpareTabs:
    """Tabs that have JupyterLab loaded and no document open, each with its context's options.

    Loading JupyterLab costs four times as much as opening a notebook and starting its kernel.
    """

    def __init__(self, limit):
        self._limit, self._tabs = limit, []

    def take(self, options):
        for at, (its_options, _) in enumerate(self._tabs):
            if its_options == options:
                return self._tabs.pop(at)[1]
        return None

    def offer(self, page, options):
        """Keeps the tab if it can be made as new, and otherwise closes it."""
        if not (self._limit and self._empty(page)):
            page.goto("about:blank")
            page.context.close()
            return
        self._tabs.append((options, page))
        if len(self._tabs) > self._limit:
            self._tabs.pop(0)[1].context.close()

    @staticmethod
    def _empty(page):
        # A test that reloads the page can end while JupyterLab is still restoring its layout.
        if not page.evaluate("window.isRestoredLab"):
            return False
        page.evaluate(_CLOSE_DOCUMENTS)
        page.unroute_all()
        page.mouse.click(0, 0)  # the guard against double clicks remembers the last one
        return page.evaluate(_IS_AS_NEW)

    def clear(self):
        while self._tabs:
            self._tabs.pop()[1].context.close()


class Server:
    """Serves JupyterLab and Notebook 7 from `home / "work"`, with its own settings and store."""

    def __init__(self, home, spare_tabs=0, prefix=None):
        """With a `prefix`, it is the Jupyter of that environment."""
        self.tabs = SpareTabs(spare_tabs)
        self.root, self.store = home / "work", home / "store.sqlite3"
        self.root.mkdir()
        for name, values in _SETTINGS.items():
            path = home / "settings" / f"{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        # JupyterLab's build check runs yarn on each page load, and can hang the server's exit.
        page_config = home / "config/labconfig/page_config.json"
        page_config.parent.mkdir(parents=True)
        page_config.write_text(json.dumps({"buildCheck": False, "buildAvailable": False}))
        folders = {
            "JUPYTER_RUNTIME_DIR": "runtime",
            "JUPYTER_CONFIG_DIR": "config",
            "JUPYTER_DATA_DIR": "data",
            "JUPYTERLAB_SETTINGS_DIR": "settings",
            "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
            "IPYTHONDIR": "ipython",
        }
        env = {key: str(home / name) for key, name in folders.items()}
        python = prefix / "bin/python" if prefix else sys.executable
        if prefix:
            env["PATH"] = os.pathsep.join([str(prefix / "bin"), os.environ["PATH"]])
        flags = [
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--port={_free_port() if prefix else 0}",  # an older server reports 0 as its port
            "--LabApp.expose_app_in_browser=True",
            "--JupyterNotebookApp.expose_app_in_browser=True",
            "--LabApp.extension_manager=readonly",
            "--LanguageServerManager.autodetect=False",
        ]
        with (home / "server.log").open("w") as log:
            self._process = subprocess.Popen(
                [python, "-m", "jupyterlab", *flags],
                cwd=self.root,
                env=os.environ | env | {"ST_NOTEBOOK_STORE": str(self.store)},
                stdout=log,
                stderr=log,
            )
        while not (found := list(home.glob("runtime/jpserver-*-open.html"))):
            assert self._process.poll() is None, (home / "server.log").read_text()
            time.sleep(0.1)
        info = json.loads(next(found[0].parent.glob("jpserver-*.json")).read_text())
        self.url, self.token = info["url"], info["token"]
        self.pid = self._process.pid

    def new_notebook(self, cells):
        path = self.root / f"n{next(_names)}" / "notebook.ipynb"
        path.parent.mkdir()
        book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        book.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(book, path)
        return path

    def end_kernels(self):
        def call(method, path=""):
            headers = {"Authorization": f"token {self.token}"}
            request = Request(f"{self.url}api/sessions{path}", headers=headers, method=method)
            with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
                return reply.read()

        for session in json.loads(call("GET")):
            with suppress(HTTPError):  # it has just ended by itself
                call("DELETE", f"/{session['id']}")

    def close(self):
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(30)
        self._process.kill()
        self._process.wait()


class Notebook:
    """A notebook in a folder of its own, with a new kernel, driven as a person would drive it.

    It opens in one of the server's spare tabs if one fits. `fresh` asks for a newly loaded page.
    """

    def __init__(self, browser, server, cells, app="lab", fresh=False, link="", **context):
        self.server, self.app = server, app
        self.path = (
            server.root / link.partition("/tree/")[2] if link else server.new_notebook(cells)
        )
        self.folder = self.path.parent
        self._options = {"viewport": {"width": 1280, "height": 1000}} | context
        spare = server.tabs.take(self._options) if app == "lab" and not fresh else None
        self.page = spare or browser.new_context(**self._options).new_page()
        self.foreign_requests, self.script_errors = [], []
        self.page.on("request", self._note_request)
        self.page.on("pageerror", self._note_error)
        if spare:
            self.switch_to(self.path.name)
        else:
            self.open(self.path.name, link)

    def _note_error(self, error):
        self.script_errors.append(error.stack or "")

    def _note_request(self, request):
        parts = urlsplit(request.url)
        if parts.scheme not in ("blob", "data", "file") and parts.hostname != "127.0.0.1":
            self.foreign_requests.append(request.url)

    def switch_to(self, name):
        """Opens a notebook of this folder in place of all others, without loading the page."""
        self.page.evaluate(
            """async path => {
                const panel = await jupyterapp.commands.execute("docmanager:open", { path });
                for (const other of [...jupyterapp.shell.widgets("main")])
                    if (other !== panel) other.dispose();  // the launcher too
            }""",
            f"{self.folder.name}/{name}",
        )
        self.path = self.folder / name
        self.page.wait_for_selector(".jp-NotebookPanel:focus-within .jp-Cell")
        self.wait_for_kernel()

    def open(self, name="notebook.ipynb", link=""):
        """Loads the page anew."""
        route = f"lab/workspaces/w{next(_names)}/tree" if self.app == "lab" else "notebooks"
        link = link or f"{route}/{self.folder.name}/{name}"
        self.page.goto(f"{self.server.url}{link}?token={self.server.token}")
        self.page.wait_for_selector(".jp-Notebook .jp-Cell")
        self.page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext")
        self.page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft?.())")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")
        self.wait_for_kernel()
        self.page.evaluate("isLab => { window.isRestoredLab = isLab }", self.app == "lab")

    def open_without_kernel(self, name):
        self.command("application:close-all")
        path = f"{self.folder.name}/copy-of-{name}"
        shutil.copy(self.folder / name, self.server.root / path)
        self.command("docmanager:open", {"path": path, "kernelPreference": {"shouldStart": False}})
        assert self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.hasNoKernel")

    def wait_for_kernel(self, may_start_again=True):
        """Jupyter starts a kernel again if it dies as it starts, which cancels our request."""
        self.page.wait_for_function(
            "jupyterapp.shell.currentWidget.sessionContext.session?.kernel?.connectionStatus"
            " === 'connected'"
        )
        try:
            self.python("pass")
        except Error as error:
            if not (may_start_again and "Canceled future" in str(error)):
                raise
            self.wait_for_kernel(may_start_again=False)

    def command(self, name, args=None, wait=True):
        call = "jupyterapp.commands.execute(name, args)"
        self.page.evaluate(
            f"async ([name, args]) => {{ {'await ' * wait}{call} }}", [name, args or {}]
        )

    def run(self, *indices, wait=True):
        for index in indices:
            self._with_notebook("book.activeCellIndex = a; book.deselectAll()", index)
            self.command("notebook:run-cell", wait=wait)

    def activate(self, at):
        self._with_notebook("book.activeCellIndex = a; return book.scrollToItem(a)", at)

    @property
    def active(self):
        return self._with_notebook("return book.activeCellIndex")

    def run_all(self):
        self.command("notebook:run-all-cells")

    def next(self):
        """Shift+Enter, and the wait for that cell."""
        self.page.keyboard.press("Shift+Enter")
        self.settle()

    def settle(self):
        """Waits for the kernel to finish all that it has been sent, and all that comes of that."""
        self.python("pass")
        expect(self.page.locator('[aria-busy="true"]')).to_have_count(0)
        self.python("pass")

    # Editing

    def _with_notebook(self, code, *arguments):
        return self.page.evaluate(
            "([a, b]) => { const book = jupyterapp.shell.currentWidget.content;"
            f" const shared = book.model.sharedModel; {code} }}",
            list(arguments),
        )

    @property
    def sources(self):
        return self._with_notebook("return shared.cells.map(cell => cell.getSource())")

    def insert(self, at, source):
        self._with_notebook("shared.insertCell(a, {cell_type: 'code', source: b})", at, source)

    def add(self, *sources):
        for source in sources:
            at = len(self.sources)
            self.insert(at, source)
            self.run(at)

    def edit(self, at, source):
        self._with_notebook("shared.cells[a].setSource(b)", at, source)

    def move(self, at, to):
        self._with_notebook("book.moveCell(a, b)", at, to)
        self.settle()

    def delete(self, at):
        self._with_notebook("book.activeCellIndex = a; book.deselectAll()", at)
        self._with_notebook("shared.undoManager.stopCapturing()")  # as a short pause would
        self.command("notebook:delete-cell")
        self.settle()

    def save(self):
        self.settle()
        self.command("docmanager:save")
        return self.path

    def cell(self, at):
        return self.page.locator(f'.jp-Cell[data-windowed-list-index="{at}"]:visible')

    def mark(self, at):
        code = "return book.widgets[a].node.querySelector('.stn-mark')?.textContent ?? ''"
        return self._with_notebook(code, at)

    def printed(self, at):
        outputs = self._with_notebook("return book.widgets[a].model.toJSON().outputs", at)
        return "".join("".join(o.get("text") or o["data"].get("text/plain", "")) for o in outputs)

    def trouble(self):
        """The cells that show an error or a mark, each with what it says."""
        said = self._with_notebook(
            """return book.widgets.map(({ model, node }) =>
                node.querySelector(".stn-mark")?.textContent ??
                model.toJSON().outputs?.map(o => o.name == "stderr" ? o.text : o.evalue).join(""))
            """
        )
        return {at: text for at, text in enumerate(said) if text}

    def restart(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.wait_for_kernel()

    def python(self, code):
        """Runs code in the kernel, outside any cell, and returns what it printed."""
        return self.page.evaluate(
            """async code => {
                const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
                const future = kernel.requestExecute({ code, store_history: false });
                let out = "";
                future.onIOPub = ({ content }) => { out += content.text ?? content.evalue ?? "" };
                await future.done;
                return out;
            }""",
            code,
        )

    def records(self):
        code = "import json, st_notebook; print(json.dumps(st_notebook.current().to_records()))"
        return json.loads(self.python(code))

    def dark(self, on=True):
        self.command("apputils:change-theme", {"theme": f"JupyterLab {'Dark' if on else 'Light'}"})
        light = "false" if on else "true"
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-light", light)
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    @property
    def bench(self):
        return self.page.get_by_role("region", name="Thought workbench")

    def dock(self):
        self.command("st-notebook:open-dock")
        expect(self.page.locator(".stn-dock .stn")).to_be_visible()
        self.settle()

    def button(self, name, exact=False):
        return self.bench.get_by_role("button", name=name, exact=exact)

    def node(self, ref):
        return self.bench.locator(
            f'[data-ref="{ref}"]:visible, .stn-map [data-option="{ref}"]:visible'
        )

    def pick(self, name):
        self.button(name).click()
        expect(self.bench.get_by_text("Picked by")).to_be_visible()
        self.settle()

    def option(self, ref):
        return self.bench.locator(f'[data-option="{ref}"] .stn-option')

    def select(self, ref):
        """Through the search box, which reaches a node however little of it is drawn."""
        search = self.bench.get_by_label("Search")
        search.fill(ref)
        search.press("Enter")
        title = f"{'Thought' if ref.isdigit() else 'Proposal'} {ref}"
        expect(self.bench.locator(".stn-facts b")).to_have_text(re.compile(rf"{title}\b"))
        search.fill("")

    def click(self, ref, reason=""):
        self.select(ref)
        self._ballot(ref).get_by_label("Reason (optional)").fill(reason)
        self.option(ref).click()
        self.settle()

    def offer(self, ref, text):
        self.select(f"{ref}a")
        ballot = self._ballot(f"{ref}a")
        ballot.get_by_role("button", name="None of these").click()
        ballot.get_by_label("Your own option").fill(text)
        ballot.get_by_role("button", name="Add and pick").click()
        self.settle()

    def _ballot(self, ref):
        return self.bench.locator(f'.stn-ballot:has([data-option="{ref}"])')

    def undo(self):
        self.button("Undo").click()
        self.settle()

    def redo(self):
        self.button("Redo").click()
        self.settle()

    def close(self):
        self.server.tabs.offer(self.page, self._options)
        self.page.remove_listener("request", self._note_request)
        self.page.remove_listener("pageerror", self._note_error)
        self.server.end_kernels()

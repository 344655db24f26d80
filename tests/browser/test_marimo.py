"""`Workbench(session)` in marimo, which has no IPython."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from ..support import eventually

NOTEBOOK = """import marimo
app = marimo.App()

@app.cell
def _():
    import marimo as mo
    from st_notebook import Session, Workbench
    s = Session("Lunch")
    s.delegate("Where?", ["Canteen: quick", "Park: sunny"])
    Workbench(s)
    return mo, s

@app.cell
def _(mo):
    more = mo.ui.run_button(label="Think on")
    more
    return (more,)

@app.cell
def _(more, s):
    s.think("Bring a blanket.").parents[0].ref + " it is" if more.value else None
    return
"""
SETTINGS = '[runtime]\nauto_instantiate = true\n[display]\ntheme = "dark"\n'


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("mode", ["edit", "run"])
def test_a_click_reaches_the_session_and_a_later_thought_the_view(browser, mode):
    Path("lunch.py").write_text(NOTEBOOK)
    Path(".marimo.toml").write_text(SETTINGS)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    flags = ["--headless", "--no-token", "--host", "127.0.0.1", "--port", str(port)]
    folders = dict.fromkeys(["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"], os.getcwd())
    server = subprocess.Popen(
        [sys.executable, "-m", "marimo", mode, *flags, "lunch.py"],
        env=os.environ | folders | {"MARIMO_SERVER_SKIP_UPDATE_CHECK": "1"},
    )
    page = browser.new_page()
    try:
        eventually(lambda: is_listening(port))
        page.goto(f"http://127.0.0.1:{port}")
        bench = page.get_by_role("region", name="Thought workbench")
        bench.get_by_role("button", name="Park").click()
        expect(bench.get_by_text("Picked by user")).to_be_visible()
        page.get_by_role("button", name="Think on").click()
        expect(page.get_by_text("1b it is")).to_be_visible()
        expect(bench.locator('[data-ref="2"]')).to_contain_text("Bring a blanket.")
        expect(bench).to_have_css("color-scheme", "dark")
    finally:
        page.close()
        server.terminate()
        server.wait(30)

"""The main story in Firefox. Playwright drives only its own build, so this uses Marionette."""

import shutil
import socket
from contextlib import suppress

import pytest
from marionette_driver import errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from st_notebook import load

from ..support import eventually, require
from ..support.stories import STORY, STORY_PARENTS, parents

PANEL = "jupyterapp.shell.currentWidget"


@pytest.fixture
def firefox():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    require(program, "This needs Firefox on PATH.")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    driver = Marionette(bin=program, port=port, headless=True, gecko_log="firefox.log")
    driver.start_session()
    driver.set_window_rect(width=1366, height=900)
    yield driver
    driver.cleanup()


@pytest.mark.parametrize("docked", [False, True], ids=["inline", "docked"])
def test_a_click_puts_thought_3_under_2b(firefox, server, docked):
    def script(code):
        with suppress(errors.JavascriptException):
            return firefox.execute_script(f"return {code}", sandbox=None)

    def element(selector):
        """The first that shows. A workbench is in the page a moment before it is laid out."""
        find = "return [...document.querySelectorAll(arguments[0])].find(e => e.checkVisibility())"
        return eventually(lambda: firefox.execute_script(find, [selector]))

    def shift_enter(times):
        for _ in range(times):
            keys = firefox.actions.sequence("key", "keyboard")
            keys.key_down(Keys.SHIFT).key_down(Keys.RETURN)
            keys.key_up(Keys.RETURN).key_up(Keys.SHIFT).perform()

    path = server.new_notebook(STORY)
    folder = path.parent.name
    firefox.navigate(
        f"{server.url}lab/workspaces/{folder}/tree/{folder}/{path.name}?token={server.token}"
    )
    eventually(lambda: script(f"{PANEL}.sessionContext.session.kernel.status") == "idle")
    eventually(lambda: script("!document.querySelector('#jupyterlab-splash')"))
    element(".jp-Notebook .cm-content").click()
    shift_enter(3)
    element('[data-option="2b"]')
    if docked:
        element('.stn [aria-label="Dock"]').click()
    place = ".stn-dock" if docked else ".stn"  # the one under the cell takes a moment to go
    element(f'{place} [data-option="2b"]')
    element(f'{place} [aria-label="Reason (optional)"]').send_keys("the slow log")
    element(f'{place} [data-option="2b"] .stn-option').click()
    element('[data-option="2b"] [aria-pressed="true"]')
    eventually(lambda: not firefox.find_elements("css selector", '[aria-busy="true"]'))
    shift_enter(len(STORY) - 3)
    eventually((path.parent / "latency.json").exists)
    exported = load(path.parent / "latency.json")
    assert parents(exported.to_records()) == STORY_PARENTS
    assert exported[2].choice.reason == "the slow log"
    assert element('.stn [data-ref="6"]').is_displayed()

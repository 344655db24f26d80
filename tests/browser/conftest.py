import pytest

from ..support import require
from ..support.lab import Notebook, Server, chromium, chromium_path
from ..support.peers import ours
from ..support.stories import LOAD
from ..support.watching import agent_for, watch_page


@pytest.fixture(scope="package")
def browser():
    """Playwright runs an event loop in this thread, so it must end with the browser tests."""
    require(chromium_path(), "This needs Chromium on PATH.")
    with chromium() as made:
        yield made


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    made = Server(tmp_path_factory.mktemp("jupyter"), spare_tabs=3)
    yield made
    made.close()


@pytest.fixture
def notebook(request, browser, server):
    """Opens cells in Jupyter. Whatever the test does, nothing may leave the machine or throw."""
    books, failures = [], request.session.testsfailed

    def open_cells(cells, **options):
        books.append(Notebook(browser, server, cells, **options))
        return books[-1]

    yield open_cells
    for book in books:
        book.close()
    if request.session.testsfailed > failures:
        server.tabs.clear()  # a test that stopped halfway may have left a key held down
    for book in books:
        assert book.foreign_requests == []
        assert [error for error in book.script_errors if "blob:" in error] == []


@pytest.fixture(params=["notebook", "page"])
def view(request, browser, tmp_path):
    """The workbench that watches, and a way to start an agent for it."""
    if request.param == "notebook":
        book = request.getfixturevalue("notebook")([LOAD, "%think watch ."])
        book.run_all()
        yield book.bench, lambda name: agent_for(book, name=name)
        return
    with watch_page() as (url, _), browser.new_context() as context:
        page, requests = context.new_page(), []
        page.on("request", lambda sent: requests.append(sent.url))
        page.goto(url)
        yield page.get_by_role("region", name="Thought workbench"), lambda name: ours(name=name)
        assert all(sent.startswith((url.partition("?")[0], "blob:", "data:")) for sent in requests)

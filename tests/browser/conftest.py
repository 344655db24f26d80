import pytest

from ..support import require
from ..support.lab import Notebook, Server, chromium, chromium_path


@pytest.fixture(scope="package")
def browser():
    """Playwright runs an event loop in this thread, so it must end with the browser tests."""
    require(chromium_path(), "This needs Chromium on PATH.")
    with chromium() as made:
        yield made


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    made = Server(tmp_path_factory.mktemp("jupyter"))
    yield made
    made.close()


@pytest.fixture
def notebook(browser, server):
    """Opens cells in Jupyter. Whatever the test does, nothing may leave the machine or throw."""
    books = []

    def open_cells(cells, **options):
        books.append(Notebook(browser, server, cells, **options))
        return books[-1]

    yield open_cells
    for book in books:
        book.close()
    for book in books:
        assert book.foreign_requests == []
        assert [error for error in book.script_errors if "blob:" in error] == []

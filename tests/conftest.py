import shutil

import pytest
from hypothesis import settings

from .support import JS, require
from .support.chat import Chat
from .support.kernel import Kernel
from .support.page import SimulatedPage
from .support.shell import Shell

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("long", max_examples=2000, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """Each test works in a folder of its own, with a store of its own."""
    path = tmp_path / "data" / "store.sqlite3"
    monkeypatch.setenv("ST_NOTEBOOK_STORE", str(path))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return path


@pytest.fixture
def shell():
    made = Shell()
    yield made
    made.close()


@pytest.fixture
def page():
    """Opens a simulated notebook, and runs its cells. Opening another closes the first."""
    pages = []

    def open_cells(*cells, **options):
        if pages:
            pages.pop().close()
        pages.append(SimulatedPage(cells, **options))
        pages[-1].run_all()
        return pages[-1]

    yield open_cells
    for made in pages:
        made.close()


@pytest.fixture
def kernel():
    made = Kernel()
    yield made
    made.close()


@pytest.fixture
def chat():
    made = Chat()
    yield made
    made.close()


@pytest.fixture(scope="session")
def node():
    found = shutil.which("node") and (JS / "node_modules").is_dir()
    require(found, "This needs Node, and `npm ci` in js/.")
    return shutil.which("node")

import pytest

from st_notebook.whatif.confining.linux import can_confine

from ..support import eventually, require
from ..support.roads import leftovers


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    """No what-if, however it ends, may leave a process or a folder behind."""
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    yield folder
    assert eventually(lambda: not leftovers(folder))


@pytest.fixture
def system():
    require(can_confine(), "This needs Linux 5.14 or newer, with seccomp.")


@pytest.fixture
def portable(monkeypatch):
    """As on Windows and macOS."""
    monkeypatch.setenv("ST_NOTEBOOK_WHATIF", "portable")


@pytest.fixture(params=["system", "portable"])
def either(request):
    request.getfixturevalue(request.param)
    return request.param

import os
from tempfile import TemporaryDirectory


def pytest_configure(config):
    """The lessons' kernels inherit this, so no run touches the developer's own store."""
    folder = TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ["ST_NOTEBOOK_STORE"] = os.path.join(folder.name, "store.sqlite3")

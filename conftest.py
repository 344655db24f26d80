import gc
import os
import sys
from tempfile import TemporaryDirectory

import pytest

collect_ignore = ["tests/samples"]  # nbval would run the notebooks there
_MODULES = pytest.StashKey[int]()

# Many containers turn bytecode off, and then each process that a test starts compiles the package.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_configure(config):
    """The lessons' kernels inherit this, so no run touches the developer's own store."""
    folder = TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ["ST_NOTEBOOK_STORE"] = os.path.join(folder.name, "store.sqlite3")


def pytest_collectstart(collector):
    """The lessons are saved without their steps, so that a learner's tree starts empty."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("application/vnd.st-notebook.steps+json",)


@pytest.hookimpl(tryfirst=True)  # before xdist reads the marks
def pytest_collection_modifyitems(items):
    """A lesson's cells share a kernel, so they go to one worker."""
    for item in items:
        if item.path.suffix == ".ipynb":
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Puts imported modules out of the garbage collector's reach.

    Resetting IPython runs a full collection, which takes most of a second if it has to walk
    pandas and the providers' SDKs. What a test makes is still collected.
    """
    if item.config.stash.get(_MODULES, 0) != len(sys.modules):
        item.config.stash[_MODULES] = len(sys.modules)
        gc.collect()
        gc.freeze()

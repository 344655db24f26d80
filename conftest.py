import os
from tempfile import TemporaryDirectory

collect_ignore = ["tests/samples"]  # nbval would run the notebooks there


def pytest_configure(config):
    """The lessons' kernels inherit this, so no run touches the developer's own store."""
    folder = TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ["ST_NOTEBOOK_STORE"] = os.path.join(folder.name, "store.sqlite3")


def pytest_collectstart(collector):
    """The lessons are saved without their steps, so that a learner's tree starts empty."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("application/vnd.st-notebook.steps+json",)

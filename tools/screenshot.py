"""Takes the README's picture, in a real JupyterLab. Run it with `make screenshot`."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.analyses import ANALYSIS
from tests.support.lab import Notebook, Server, chromium

PICTURE = Path(__file__).parents[1] / "docs" / "workbench.png"
_SCREEN = {"viewport": {"width": 1366, "height": 800}, "device_scale_factor": 1.5}

if __name__ == "__main__":
    with (
        TemporaryDirectory() as folder,
        chromium() as browser,
        closing(Server(Path(folder))) as server,
        closing(Notebook(browser, server, ANALYSIS, **_SCREEN)) as book,
    ):
        book.run_all()
        book.dock()
        book.page.evaluate("document.activeElement.blur()")
        book.page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(7, 'start')")
        book.page.wait_for_timeout(1500)
        book.page.screenshot(path=PICTURE)

"""The whole course in one sitting, in Binder's own environment, from the manual's link."""

import os
import re
import shutil
import threading
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from ..support import ROOT
from ..support.lab import Notebook, Server
from ..support.learner import LESSONS, do_the_lesson

pytestmark = pytest.mark.binder
LIMIT = 2 * 2**30


def memory_of(pid):
    """Pages that processes share count once, as a container's limit has it."""
    total = 0
    for process in (server := psutil.Process(pid), *server.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def test_every_lesson_fits_with_the_earlier_kernels_still_alive(browser, tmp_path_factory):
    (link,) = re.findall(r"\?urlpath=(\S+)", (ROOT / "docs/teachers.md").read_text("utf-8"))
    peaks, is_over = [], threading.Event()
    home, prefix = tmp_path_factory.mktemp("binder"), Path(os.environ["BINDER_PREFIX"])
    with closing(Server(home, prefix=prefix)) as server:
        shutil.copytree(ROOT / "notebooks", server.root / "notebooks")

        def measure():
            while not is_over.wait(0.3):
                peaks.append(memory_of(server.pid))

        threading.Thread(target=measure, daemon=True).start()
        try:
            book = Notebook(browser, server, [], link=link)
            assert "Pair" not in book.sources[1] and book.path.stem == next(iter(LESSONS))
            assert os.environ["BINDER_PREFIX"] in book.python("import sys; print(sys.executable)")
            for name in LESSONS:
                book.switch_to(f"{name}.ipynb")
                do_the_lesson(book, name)
        finally:
            is_over.set()
        assert book.foreign_requests == []
    print(f"At most {max(peaks) / 2**20:,.0f} MB.")
    assert max(peaks) < LIMIT

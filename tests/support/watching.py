"""`st-notebook watch` in a process of its own, and an agent for a notebook to watch."""

import os
import subprocess
from contextlib import contextmanager

from . import COMMAND
from .peers import ours


def agent_for(book, *flags, **options):
    return ours(
        *flags, env={"ST_NOTEBOOK_STORE": str(book.server.store)}, cwd=book.folder, **options
    )


@contextmanager
def watch_page(store=None):
    """Yields the address that it prints, and the process."""
    env = os.environ | ({"ST_NOTEBOOK_STORE": str(store)} if store else {})
    with subprocess.Popen(
        [*COMMAND, "watch"], env=env, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().split()[-1], process
        finally:
            process.terminate()

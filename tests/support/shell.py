"""A real IPython in this process, which can be restarted. It shows text, as a terminal does."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from st_notebook import ThinkError, Workbench, current

from .stories import parents, shape


class Shell:
    def __init__(self):
        self._main = sys.modules["__main__"]  # which IPython replaces with its own
        self.ipython = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
        self.names = self.ipython.user_ns
        self.run("%load_ext st_notebook")

    def _execute(self, source, id):
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(out):
            result = self.ipython.run_cell(source, cell_id=id)
        return result.error_before_exec or result.error_in_exec, out.getvalue()

    def run(self, source, id=None):
        error, output = self._execute(source, id)
        assert error is None, output
        return output

    def attempt(self, source, id=None):
        """Whether it was refused, and what it printed."""
        error, output = self._execute(source, id)
        assert isinstance(error, UsageError | ThinkError | None), output
        return error is not None, output

    def accepts(self, source, id=None):
        return not self.attempt(source, id)[0]

    def run_all(self, cells, ids=True):
        return "".join(self.run(cell, f"c{at}" if ids else None) for at, cell in enumerate(cells))

    def refused(self, source, id=None):
        """The message for a mistake, which must be short and have no traceback."""
        error, output = self._execute(source, id)
        assert isinstance(error, UsageError), output
        assert "Traceback" not in output
        assert len(str(error).splitlines()) <= 2
        return str(error)

    def press(self, command, **arguments):
        """Sends the message that a button of the workbench sends."""
        bench, replies = Workbench(current()), []
        bench.send = lambda reply, buffers: replies.append(reply)
        message = {"do": command, "session": bench._panel["session"], "with": arguments}
        bench._handle_custom_msg(json.loads(json.dumps(message)), [])
        bench.close()
        assert "error" not in replies[0], replies

    def click(self, *refs, reason=""):
        options = [{"ref": current()[ref].ref, "text": current()[ref].text} for ref in refs]
        self.press("pick", options=options, reason=reason)

    @property
    def parents(self):
        return parents(current().to_records())

    @property
    def shape(self):
        return shape(current().to_records())

    def restart(self):
        self.run("%unload_ext st_notebook")
        self.run("%load_ext st_notebook")

    def close(self):
        self.run("%unload_ext st_notebook")
        self.ipython.reset()
        sys.modules["__main__"] = self._main

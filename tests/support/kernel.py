"""A real ipykernel in a process of its own."""

import json
from typing import NamedTuple

from jupyter_client.manager import start_new_kernel


class Result(NamedTuple):
    ok: bool
    text: str
    bundles: list


class Kernel:
    def __init__(self):
        self.manager, self._client = start_new_kernel(kernel_name="python3")
        self.run("%load_ext st_notebook")

    def attempt(self, source, on_output=lambda: None):
        texts, bundles = [], []

        def collect(message):
            content = message["content"]
            if "data" in content and message["msg_type"] in ("display_data", "execute_result"):
                bundles.append(content["data"])
                texts.append(content["data"].get("text/plain", ""))
            elif message["msg_type"] in ("stream", "error"):
                texts.append(content.get("text") or "\n".join(content["traceback"]))
            else:
                return
            on_output()

        reply = self._client.execute_interactive(
            source, output_hook=collect, timeout=120, stop_on_error=False
        )
        return Result(reply["content"]["status"] == "ok", "".join(texts), bundles)

    def run(self, source):
        result = self.attempt(source)
        assert result.ok, result.text
        return result.text

    def complete(self, code):
        """The code as each completion would leave it."""
        reply = self._client.complete(code, reply=True, timeout=60)["content"]
        return sorted(code[: reply["cursor_start"]] + match for match in reply["matches"])

    def value(self, expression):
        imports = "import json, os; from st_notebook import current"
        return json.loads(self.run(f"{imports}; print(json.dumps({expression}))"))

    def close(self):
        self._client.stop_channels()
        self.manager.shutdown_kernel(now=True)

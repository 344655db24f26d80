"""The scenarios of the official conformance suite that apply to a server such as ours."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.agents
SCENARIOS = "server-initialize ping tools-list server-sse-multiple-streams dns-rebinding-protection"
# The suite can't send a token, so that one check is taken off.
SERVER = """
from st_notebook.cli import main
from st_notebook.mcp import http
http.guarded = lambda app, token: app
main(["serve", "--http", "0"])
"""


def test_conformance():
    with subprocess.Popen(
        [sys.executable, "-c", SERVER], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stderr.readline().split()[-1]
            for scenario in SCENARIOS.split():
                suite = ["conformance", "server", "--url", url, "--scenario", scenario]
                result = subprocess.run(suite, capture_output=True, text=True, timeout=120)
                assert result.returncode == 0 and " 0 failed" in result.stdout, result.stdout
        finally:
            server.terminate()

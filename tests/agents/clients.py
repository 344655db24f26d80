"""Codex, OpenCode and Gemini CLI, each set up as the manual says, and cut off from the network.

Each runs with only loopback, an empty environment and a scratch home. None ever logs in.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from ..support import ROOT

PORT = 8471  # of the scripted model, in a namespace where nothing else listens
URL = f"http://127.0.0.1:{PORT}"
TASK = "Plan the migration."
PROGRAM = str(Path(sys.executable).with_name("st-notebook"))


def setting(client):
    """The block under the client's name in the manual."""
    page = (ROOT / "docs/agents.md").read_text("utf-8").partition(f"**{client}**")[2]
    return re.search(r"```\w+\n(.*?)```", page, re.S)[1].replace("/path/to/st-notebook", PROGRAM)


class Client:
    def __init__(self, home):
        self.home, self.folder = home, home / "shop"
        self.folder.mkdir(parents=True)
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def start(self, *command, stdin=subprocess.DEVNULL, stdout=None):
        """A namespace for processes too, so that no daemon outlives the command."""
        walls = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
        inside = [sys.executable, Path(__file__).with_name("inside.py"), str(PORT), *command]
        with (self.home / "output.jsonl").open("w") as output:
            options = {"cwd": self.folder, "env": self.env, "text": True, "stdin": stdin}
            return subprocess.Popen([*walls, *inside], stdout=stdout or output, **options)


class Codex(Client):
    def set_up(self):
        model = f"""
model = "scripted"
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
"""
        self.write(".codex/config.toml", model + setting("Codex"))

    def run(self):
        self.set_up()
        return self.start("codex", "exec", "--skip-git-repo-check", "--json", TASK)

    def logs(self):
        return [*self.home.glob(".codex/sessions/**/rollout-*.jsonl"), self.home / "output.jsonl"]


class OpenCode(Client):
    def run(self):
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{URL}/v1"}}
        provider["models"] = {"scripted": {"tool_call": True}}
        model = {"provider": {"scripted": provider}, "model": "scripted/scripted"}
        self.write(".config/opencode/opencode.json", json.loads(setting("OpenCode")) | model)
        return self.start("opencode", "run", "--format", "json", TASK)

    def logs(self):
        events = (self.home / "output.jsonl").rename(self.home / "events.jsonl")
        id = json.loads(events.read_text().splitlines()[0])["sessionID"]
        assert self.start("opencode", "export", id).wait(120) == 0
        return [events, (self.home / "output.jsonl").rename(self.home / "export.json")]


class Gemini(Client):
    def run(self):
        login = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        self.write(".gemini/settings.json", json.loads(setting("Gemini CLI")) | login)
        self.env |= {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "dummy"}
        flags = ["--skip-trust", "-m", "scripted", "--output-format", "stream-json"]
        return self.start("gemini", *flags, "-p", TASK)

    def logs(self):
        return [*self.home.glob(".gemini/tmp/**/session-*.jsonl"), self.home / "output.jsonl"]

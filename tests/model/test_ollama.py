"""A real model on real Ollama. At 135M parameters it proves the plumbing, and no reasoning."""

import os
import shutil
import socket
import subprocess
from urllib.request import ProxyHandler, build_opener

import pytest

from st_notebook import Model, Session, ThinkError

from ..support import eventually, require

pytestmark = pytest.mark.ollama
MODELFILE = """FROM {folder}
TEMPLATE "{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
"""


def is_up(host):
    try:
        return build_opener(ProxyHandler({})).open(f"http://{host}", timeout=5).status == 200
    except OSError:
        return False


@pytest.fixture
def ollama(tmp_path, monkeypatch):
    require(shutil.which("ollama"), "This needs ollama on PATH.")
    from huggingface_hub import snapshot_download

    files = ["*.safetensors", "config.json", "tokenizer*.json", "special_tokens_map.json"]
    folder = tmp_path / "weights"
    snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files, local_dir=folder)
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    monkeypatch.setenv("OLLAMA_HOST", host)
    env = os.environ | {"HOME": str(tmp_path), "OLLAMA_NO_CLOUD": "1"}
    with subprocess.Popen(["ollama", "serve"], env=env, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: is_up(host))
            (tmp_path / "Modelfile").write_text(MODELFILE.format(folder=folder))
            create = ["ollama", "create", "smol", "-f", tmp_path / "Modelfile"]
            subprocess.run(create, env=env, check=True, capture_output=True)
            yield
        finally:
            server.terminate()


def test_a_real_model_answers_and_fails_in_its_own_words(ollama):
    model = Model("ollama/smol", temperature=0, max_tokens=3000, timeout=300)
    assert "Paris" in model.ask("What is the capital of France?")[0]

    session = Session(strict=True)
    run = session.auto("Paris is the capital of France.", model, "challenge")
    assert run.state == "done" or "repeating itself" in run.message, run.message
    assert session.stats()["model_completion_tokens"] > 0
    assert session.stats()["model_tokens_estimated"] == (run.state != "done")

    with pytest.raises(ThinkError, match=r"won't fit smol's context of [\d,]+ tokens"):
        model.ask("What is the last of these? " + " ".join(map(str, range(40_000))))

    missing = Session().auto("Where to?", Model("ollama/absent"))
    assert "404" in missing.message and "not found" in missing.message

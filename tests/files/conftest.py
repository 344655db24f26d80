import json

import pytest

from st_notebook.cli import main


@pytest.fixture
def compare(capsys):
    def run(*arguments, status=0):
        assert main(["compare", *arguments]) == status
        out, errors = capsys.readouterr()
        return json.loads(out) if "--json" in arguments else out + errors

    return run

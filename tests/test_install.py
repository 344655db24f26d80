"""What an install brings, and leaves alone."""

import tomllib

from packaging.requirements import Requirement

from .support import ROOT


def test_ipykernel_7_0_is_replaced_and_colabs_is_not():
    """repo2docker pins 7.0.1, where no widget can show."""
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (wanted,) = (r.specifier for r in map(Requirement, needs) if r.name == "ipykernel")
    assert list(wanted.filter(["6.17.1", "7.0.0", "7.0.1", "7.1.0"])) == ["6.17.1", "7.1.0"]

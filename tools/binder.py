"""Makes the environment that Binder would, without Docker. Run it with `make binder`.

repo2docker creates its base from a lock file, and then has pip install `binder/requirements.txt`
from the repository's root. This does the same, with repo2docker's own lock.
"""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

ROOT = Path(__file__).parents[1]


def locked() -> list[str]:
    """The address of each package, for the Python that `runtime.txt` names."""
    version = (ROOT / "binder/runtime.txt").read_text().strip().removeprefix("python-")
    name = f"repo2docker/buildpacks/conda/environment.py-{version}-linux-64.lock"
    lock = Path(str(distribution("jupyter-repo2docker").locate_file(name)))
    return [line for line in lock.read_text().splitlines() if line.startswith("https:")]


def is_served(address: str) -> bool:
    try:
        urlopen(Request(address, headers={"Range": "bytes=0-0"}), timeout=120).close()
    except HTTPError as error:
        if error.code != 404:
            raise
        return False
    return True


def make(prefix: Path) -> None:
    """A mirror may lack a build. Then pip installs that package, at the locked version."""
    with ThreadPoolExecutor(8) as pool:
        served = dict(zip(addresses := locked(), pool.map(is_served, addresses), strict=True))
    shutil.rmtree(prefix, ignore_errors=True)
    explicit = prefix.with_suffix(".txt")
    explicit.write_text("\n".join(["@EXPLICIT", *filter(served.get, served), ""]))
    subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "--file", explicit], check=True)
    pip = [str(prefix / "bin/pip"), "install", "--quiet", "--root-user-action=ignore"]
    for address in (address for address in served if not served[address]):
        name, version, _ = address.rpartition("/")[2].rsplit("-", 2)
        print(f"The channel lacks {name} {version}, so pip installs it.")
        subprocess.run([*pip, "--no-deps", f"{name}=={version}"], check=True)


if __name__ == "__main__":
    make(Path(sys.argv[1]).absolute())

"""The watch page's guard, and what its command prints."""

import httpx2

from ..support import command
from ..support.peers import DELEGATION, ours
from ..support.watching import watch_page


def test_it_checks_the_token_the_host_and_the_origin():
    with watch_page() as (url, _), httpx2.Client(trust_env=False) as http:
        root, _, query = url.partition("?")
        page = http.get(url)
        assert (
            page.status_code == 200
            and "default-src 'none'" in page.headers["content-security-policy"]
        )
        for method, path in (("GET", ""), ("GET", "frames"), ("POST", "do")):

            def status(query, method=method, path=path, **headers):
                return http.request(method, f"{root}{path}?{query}", headers=headers).status_code

            assert status("") == status(query[:-1]) == status("token=é") == 401
            assert status(query, Host="example.test") == 421
            assert (
                status(query, Origin="http://example.test") == status(query, Origin="null") == 403
            )
        assert http.post(f"{root}do?{query}&tab=none", json={}).status_code == 400


def test_the_terminal_says_how_to_answer():
    with watch_page() as (_, process), ours() as agent:
        asked = agent.begin(DELEGATION | {"thought": "Which\x1b[2J store?"})
        lines = [process.stdout.readline() for _ in range(6)]
        assert lines[1] == "test-agent in work asks: Which\ufffd[2J store?\n"
        assert "Picked for the agent: Redis" in command("pick", lines[5].split()[-2], "1c").stdout
        assert asked.result(60)["decision"]["picks"] == ["1c"]
    assert "no folder" in command("watch", "absent").stderr

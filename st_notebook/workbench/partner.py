"""What the workbench shows of a model: its run, its words as they come, and its requests."""

from itertools import islice
from typing import Any

from ..engine.nodes import Node, Thought
from ..engine.runs.code import code_in
from ..engine.runs.results import subject_of
from ..engine.runs.trying import digest_of_test, is_untried, plan_behind
from ..engine.text import plural
from ..engine.tree import Tree
from ..files.keys import masked, masked_so_far
from ..model.exchange import Exchange
from ..model.prose import apart_from_reasoning
from ..model.run import drafts_of, shown_run
from ..model.transcript import is_by_a_model, transcript_of
from ..render.code import highlighted
from ..render.details import markdown
from ..render.excerpt import excerpt_html
from ..render.prose import plain
from ..storage.session_log import SessionLog

_DRAFT, _REASONING, _LONGEST = 3000, 400, 60_000  # characters shown
_RECENT = 30  # thoughts, among which a test still calls for attention


def run_of(log: SessionLog) -> dict[str, Any] | None:
    if (run := shown_run(log)) is None:
        return None
    usage, cost = log.history.tree.usage, transcript_of(log).cost
    spent = _spent(usage.prompt + usage.completion, usage.estimated, cost) if usage.requests else ""
    return {"state": run.state, "message": run.message, "spent": spent}


def test_of(thought: Thought) -> dict[str, Any] | None:
    """For its buttons. A click says which code was on show."""
    if not (thought.test and code_in(thought.text)):
        return None
    return {"ref": thought.ref, "saw": digest_of_test(thought), "isTried": not is_untried(thought)}


def untried_of(tree: Tree, selected: Node | None) -> dict[str, Any] | None:
    """The next test to read, of the latest run that has any. The inspector shows a selected one."""
    recent = islice(reversed(tree.thoughts.values()), _RECENT) if tree.handed else ()
    untried = [*filter(is_untried, recent)]
    if not untried or selected in untried:
        return None
    own = [t for t in untried if t.wording.run and t.wording.run == untried[0].wording.run]
    test = (own or untried[:1])[-1]
    plan = plan_behind(tree, test)
    return (test_of(test) or {}) | {
        "claim": excerpt_html(subject_of(test).text, 200),
        "code": highlighted(code_in(test.text)),
        "mends": test.revises.test.problem if test.revises and test.revises.test else "",
        "variables": plan.variables if plan else (),
        "others": len(untried) - 1,
    }


def _spent(tokens: int, is_estimated: bool, cost: float | None) -> str:
    count = f"about {plural(tokens, 'token')}" if is_estimated else plural(tokens, "token")
    return f"{count}, {_dollars(cost)}" if cost else count


def _dollars(cost: float | None) -> str:
    return f"${cost or 0:,.2f}" if (cost or 0) >= 0.1 else f"${cost or 0:.4f}"


def words_of(log: SessionLog) -> list[dict[str, str]]:
    """The end of each reply that is on its way. This needs no lock."""
    return [_draft(exchange) for exchange in drafts_of(log)]


def _draft(exchange: Exchange) -> dict[str, str]:
    tagged, text = apart_from_reasoning(masked_so_far(exchange.text, *exchange.secrets))
    reasoning = masked_so_far(exchange.reasoning[-_LONGEST:], *exchange.secrets) + tagged
    if len(text) > _DRAFT:
        text = "…\n\n" + (text[-_DRAFT:].partition("\n\n")[2] or text[-_DRAFT:])
    return {
        "about": exchange.about,
        "status": exchange.status,
        "reasoning": "" if text else " ".join(reasoning[-_REASONING:].split()),
        "html": markdown(text) if text and not text.startswith("{") else "",
    }


def requests_html(log: SessionLog, node: Node) -> str:
    if exchanges := transcript_of(log).behind(node):
        return "".join(map(_request, exchanges))
    gone = "This answer is remembered. Its request is kept only in the kernel that made it."
    return f'<p class="stn-facts"><span>{gone}</span></p>' if is_by_a_model(node) else ""


def _request(exchange: Exchange) -> str:
    (sent, got), is_estimated = exchange.tokens, exchange.counted is None
    about = "about " if is_estimated else ""
    facts = f"{about}{sent:,} tokens in, {got:,} out · {exchange.seconds:.1f} s"
    facts += f" · {_dollars(exchange.cost)}" if exchange.cost else ""
    titles = {"system": "Instructions", "user": "Sent"}
    parts = [(titles[message["role"]], message["content"]) for message in exchange.messages]
    parts += [("Reasoning", exchange.reasoning), ("Came back", exchange.text)]
    body = "".join(
        f"<details><summary>{title}</summary><pre>{_shown(text, exchange)}</pre></details>"
        for title, text in parts
        if text
    )
    problem = exchange.problem and f"<p>{_shown(exchange.problem, exchange)}</p>"
    title = f"<b>Request to {plain(exchange.who)}</b> <small>{facts}</small>"
    kind = "stn-request stn-warn" if problem else "stn-request"
    return f'<div class="stn-section {kind}">{title}{problem}{body}</div>'


def _shown(text: str, exchange: Exchange) -> str:
    text = masked(text, *exchange.secrets)
    if (over := len(text) - _LONGEST) > 0:
        text = f"{text[: _LONGEST // 2]}\n[{over:,} characters left out]\n{text[-_LONGEST // 2 :]}"
    return plain(text)

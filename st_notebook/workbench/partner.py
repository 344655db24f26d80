"""What the workbench shows of a model: its run, its words as they come, and its requests."""

from typing import Any

from ..engine.nodes import Node
from ..engine.text import plural
from ..model.exchange import Exchange
from ..model.keys import masked, masked_so_far
from ..model.prose import apart_from_reasoning
from ..model.run import drafts_of, shown_run
from ..model.transcript import is_by_a_model, transcript_of
from ..render.details import markdown
from ..render.prose import plain
from ..storage.session_log import SessionLog

_DRAFT, _REASONING, _LONGEST = 3000, 400, 60_000  # characters shown


def run_of(log: SessionLog) -> dict[str, Any] | None:
    if (run := shown_run(log)) is None:
        return None
    usage, cost = log.history.tree.usage, transcript_of(log).cost
    spent = _spent(usage.prompt + usage.completion, usage.estimated, cost) if usage.requests else ""
    return {"state": run.state, "message": run.message, "spent": spent}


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

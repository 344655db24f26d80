"""All there is to say about one node, as HTML. The inspector and the HTML export share it."""

from html import escape

from ..engine.findings import findings_of
from ..engine.nodes import Node, Proposal, Thought
from ..engine.text import figure, plural, printable
from .look import scale, tags
from .prose import TangledError, parse, parser

_WORDINGS = 20


def markdown(text: str) -> str:
    reader = parser()
    try:
        html = reader.renderer.render(parse(reader, printable(text)), reader.options, {})
    except TangledError:
        html = f"<pre>{plain(text)}</pre>"
    links = html.replace("<a href=", '<a target="_blank" rel="noopener noreferrer" href=')
    return f'<div class="stn-prose" dir="auto">{links}</div>'


def plain(text: str) -> str:
    return escape(printable(text))


def _section(title: str, html: str, kind: str = "") -> str:
    return f'<div class="stn-section {kind}"><b>{title}</b>{html}</div>'


def details(node: Node) -> str:
    facts = [*tags(node), f"layer {node.thought.layer}", f"by {node.author}"]
    title = f"Proposal {node.ref}" if isinstance(node, Proposal) else f"Thought {node.ref}"
    name = f" · {plain(node.name)}" if isinstance(node, Thought) and node.name else ""
    head = f'<p class="stn-facts"><b>{title}{name}</b> <span>{plain(" · ".join(facts))}</span></p>'
    parts = _about_proposal(node) if isinstance(node, Proposal) else _about_thought(node)
    return head + markdown(node.text) + "".join(parts)


def _about_proposal(proposal: Proposal) -> list[str]:
    parts = []
    if proposal.score is not None:
        evidence = proposal.evidence and f"<pre>{plain(proposal.evidence)}</pre>"
        title = f"Score {figure(proposal.score)} ({plain(scale(proposal.thought))})"
        parts.append(_section(title, evidence))
    if proposal.error:
        parts.append(_section("No score", f"<pre>{plain(proposal.error)}</pre>", "stn-warn"))
    return parts + (_about_pick(proposal.thought) if proposal.state == "picked" else [])


def _about_pick(question: Thought) -> list[str]:
    if not (choice := question.choice):
        return []
    refs = ", ".join(proposal.ref for proposal in choice.proposals)
    reason = choice.reason and f"<p>{plain(choice.reason)}</p>"
    parts = [_section(f"{refs} picked by {plain(choice.author)}", reason)]
    if choice.outdated:
        parts.append(_section("The scores have changed since this pick", "", "stn-warn"))
    return parts


def _about_thought(thought: Thought) -> list[str]:
    parts = _about_pick(thought)
    for finding in findings_of(thought):
        title = f"{finding.kind.title()}: {plain(finding.code)}"
        parts.append(_section(title, f"<p>{plain(finding.message)}</p>", "stn-warn"))
    if echo := thought.echo:
        parts.append(_section(f"Reply from {plain(echo.author)}", f"<pre>{plain(echo.text)}</pre>"))
    for old in reversed(thought.history[-_WORDINGS:]):
        text = "\n".join([old.text, *(f"- {proposal}" for proposal in old.proposals)])
        parts.append(_section("Earlier wording", markdown(text)))
    if (older := len(thought.history) - _WORDINGS) > 0:
        parts.append(_section(f"And {plural(older, 'older wording')}, in the JSON export", ""))
    return parts

"""All there is to say about one node, as HTML. The HTML record is made of its parts."""

from ..engine.doubts import doubts_of
from ..engine.findings import findings_of
from ..engine.nodes import Node, Proposal, Thought
from ..engine.runs.code import code_in
from ..engine.runs.results import status_of, subject_of
from ..engine.text import plural, printable
from .code import highlighted
from .excerpt import excerpt, excerpt_html
from .exhibits import claim_html, evidence_html
from .grid import columns_of, grid
from .look import misgivings, scale, score_of, tags
from .prose import TangledError, parse, parser, plain

_WORDINGS = 20


def markdown(text: str) -> str:
    reader = parser()
    try:
        html = reader.renderer.render(parse(reader, printable(text)), reader.options, {})
    except TangledError:
        html = f"<pre>{plain(text)}</pre>"
    links = html.replace("<a href=", '<a target="_blank" rel="noopener noreferrer" href=')
    return f'<div class="stn-prose" dir="auto">{links}</div>'


def _section(title: str, html: str, kind: str = "") -> str:
    return f'<div class="stn-section {kind}"><b>{title}</b>{html}</div>'


def details(node: Node) -> str:
    facts = [*tags(node), f"layer {node.thought.layer}", f"by {node.author}"]
    title = f"Proposal {node.ref}" if isinstance(node, Proposal) else f"Thought {node.ref}"
    name = f" · {plain(node.name)}" if isinstance(node, Thought) and node.name else ""
    head = f'<p class="stn-facts"><b>{title}{name}</b> <span>{plain(" · ".join(facts))}</span></p>'
    if isinstance(node, Proposal):
        return "".join([head, markdown(node.text), *_about_proposal(node), verdicts(node)])
    parts = [
        doubts(node),
        head,
        _ran_under(node),
        markdown(node.text),
        backing(node),
        verdicts(node),
    ]
    return "".join([*parts, *_about_thought(node)])


def doubts(thought: Thought) -> str:
    found = doubts_of(thought) if thought.mode == "done" else []
    items = "".join(f"<li>{plain(doubt.text)}</li>" for doubt in found)
    return items and _section("This conclusion is in doubt", f"<ul>{items}</ul>", "stn-doubt")


def _ran_under(thought: Thought) -> str:
    said = thought.caveats.get("other-pick", "")
    return _section(plain(said), "", "stn-doubt") if said and thought.mode != "done" else ""


def backing(thought: Thought) -> str:
    """Its claim, its evidence, and what came of its test."""
    claim = claim_html(thought.claim) if thought.claim else ""
    return claim + "".join(map(evidence_html, thought.wording.evidence)) + _tested(thought)


def _tested(thought: Thought) -> str:
    if not (result := thought.test):
        return ""
    claim = f"<p>{excerpt_html(subject_of(thought).text, 240)}</p>"
    if result.holds is None:
        status = status_of(thought).capitalize()
        return status and _section(status, f"<p>{plain(result.problem)}</p>", "stn-warn")
    title, kind = ("This supports", "stn-good") if result.holds else ("This refutes", "stn-bad")
    return _section(f"{title} {subject_of(thought).ref}", claim, kind)


def verdicts(node: Node) -> str:
    sections = []
    for judge, supports in node.judges:
        title = f"{'Supported' if supports else 'Refuted'} by thought {judge.ref}"
        kind = "stn-good" if supports else "stn-bad"
        if (judge, supports) not in node.standing_judges:
            why = "its claim fails" if judge.state == "failed" else "it was revised"
            title, kind = f"No longer {title.lower()}: {why}", "stn-warn"
        said = f"<p>{excerpt_html(judge.text, 240)}</p>"
        if judge.test:
            said = f"<pre>{highlighted(code_in(judge.text))}</pre>"
            said += "".join(map(evidence_html, judge.wording.evidence))
        sections.append(_section(title, said, kind))
    return "".join(sections)


def _about_proposal(proposal: Proposal) -> list[str]:
    parts = [grid(proposal.thought)] if proposal.thought.criteria else []
    if proposal.score is not None:
        evidence = proposal.evidence and f"<pre>{plain(proposal.evidence)}</pre>"
        title = f"Score {score_of(proposal)} ({plain(scale(proposal.thought))})"
        parts.append(_section(title, evidence))
    elif proposal.evidence:
        parts.append(_section(plain(proposal.evidence), ""))
    if proposal.visits:
        parts.append(_section(f"{plural(proposal.visits, 'visit')} by the search", ""))
    if proposal.error:
        parts.append(_section("No score", f"<pre>{plain(proposal.error)}</pre>", "stn-warn"))
    return parts + ([pick(proposal.thought)] if proposal.state == "picked" else [])


def pick(question: Thought) -> str:
    if not (choice := question.choice):
        return ""
    labels = ", ".join(f"{p.ref} {excerpt(p.label, 40)}" for p in choice.proposals) or "None"
    reason = choice.reason and f"<p>{plain(choice.reason)}</p>"
    said = _section(f"{plain(labels)}, picked by {plain(choice.author)}", reason)
    return said + "".join(_section(plain(line), "", "stn-doubt") for line in misgivings(choice))


def _about_thought(thought: Thought) -> list[str]:
    has_numbers = columns_of(thought) or any(p.verdict for p in thought.proposals)
    parts = [grid(thought) if has_numbers else "", pick(thought)]
    for finding in findings_of(thought):
        if finding.code not in ("claim-fails", "outdated", "unbacked"):  # which have been said
            title = f"{finding.kind.title()}: {plain(finding.code)}"
            parts.append(_section(title, f"<p>{plain(finding.message)}</p>", "stn-warn"))
    if echo := thought.echo:
        parts.append(_section(f"Reply from {plain(echo.author)}", f"<pre>{plain(echo.text)}</pre>"))
    for old in reversed(thought.history[-_WORDINGS:]):
        text = "\n".join([old.text, *(f"- {proposal}" for proposal in old.proposals)])
        parts.append(_section("Earlier wording", markdown(text)))
    if (older := len(thought.history) - _WORDINGS) > 0:
        parts.append(
            _section(f"And {plural(older, 'older wording')}, in a JSON export with --history", "")
        )
    return parts

"""Asks until an answer can be used, a bounded number of times. Nothing is made up in its place."""

from collections.abc import Sequence
from dataclasses import replace

from ..engine.errors import MAX_PROPOSALS, ThinkError
from . import forms, prose
from .backend import Backend
from .exchange import Exchange, Messages, Requests
from .prompts import Prompt
from .spec import ParsedReply, UnusableError

ATTEMPTS = 3


def messages_for(text: str, *system: str) -> Messages:
    parts = [("system", "\n\n".join(filter(None, system))), ("user", text)]
    return [{"role": role, "content": content} for role, content in parts if content]


def ask(backend: Backend, prompt: Prompt, requests: Requests, log: list[Exchange]) -> ParsedReply:
    """Each exchange is added to `log`, whatever comes of it."""
    reply = _usable(backend, prompt, requests, log)
    if reply.mode in ("explore", "delegate") and not reply.proposals:  # a step's form has no list
        situation = f"To decide: {reply.text}\n\n{prompt.situation}"
        wider = Prompt(situation, replace(prompt.spec, kind="proposals"))
        return replace(reply, proposals=_usable(backend, wider, requests, log).proposals)
    return reply


def _usable(
    backend: Backend, prompt: Prompt, requests: Requests, log: list[Exchange]
) -> ParsedReply:
    style, spec = prose if backend.writes_prose else forms, prompt.spec
    best: ParsedReply | None = None
    problem = ""
    for _ in range(ATTEMPTS):
        again = problem and f"Your last answer could not be used: {problem}. Answer again."
        text = "\n\n".join(filter(None, [prompt.situation, style.wording(spec), again]))
        messages = messages_for(text, style.SYSTEM, backend.instructions)
        log.append(
            exchange := Exchange(backend.name, messages, forms.schema_for(spec), prompt.about)
        )
        requests.send(exchange, backend.answer)
        try:
            reply: ParsedReply = style.read(exchange.text, spec)
        except UnusableError as error:
            problem = str(error)
            exchange.problem = f"Not used: {problem}."
            continue
        had = best.proposals if best else ()
        fresh = _distinct(reply.proposals, [*spec.known, *had])
        if spec.kind not in ("proposals", "offer"):
            return replace(reply, proposals=fresh)
        if had and not fresh:
            break  # those are all that it has
        if fresh:
            best = replace(
                best or reply, proposals=(had + fresh)[: MAX_PROPOSALS - len(spec.known)]
            )
        if len(had + fresh) >= spec.count:
            break
        problem = "it had too few different proposals"
    if best is None:
        raise ThinkError(f"{backend.name} gave no usable answer in {ATTEMPTS} tries: {problem}.")
    return best


def _distinct(proposals: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    """Those that repeat neither one another nor a known one."""
    firsts: dict[str, str] = {}
    for text in [*known, *proposals]:
        firsts.setdefault(" ".join(text.casefold().split()).rstrip("."), text)
    return tuple(text for text in firsts.values() if text not in known)

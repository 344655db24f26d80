"""Asks until an answer can be used, a bounded number of times. Nothing is made up in its place."""

from collections.abc import Sequence
from dataclasses import replace

from ..engine.errors import MAX_PROPOSALS, ThinkError
from . import forms, prose
from .exchange import Exchange, Messages, Requests
from .prompts import Prompt
from .speaker import Speaker
from .wants import Said, UnusableError

ATTEMPTS = 3


def messages_for(text: str, *system: str) -> Messages:
    said = [("system", "\n\n".join(filter(None, system))), ("user", text)]
    return [{"role": role, "content": content} for role, content in said if content]


def ask(speaker: Speaker, prompt: Prompt, requests: Requests, log: list[Exchange]) -> Said:
    """Each exchange is added to `log`, whatever comes of it."""
    said = _usable(speaker, prompt, requests, log)
    if said.mode in ("explore", "delegate") and not said.proposals:  # a step's form has no list
        situation = f"To decide: {said.text}\n\n{prompt.situation}"
        wider = Prompt(situation, replace(prompt.want, kind="proposals"))
        return replace(said, proposals=_usable(speaker, wider, requests, log).proposals)
    return said


def _usable(speaker: Speaker, prompt: Prompt, requests: Requests, log: list[Exchange]) -> Said:
    style, want = prose if speaker.writes_prose else forms, prompt.want
    best: Said | None = None
    problem = ""
    for _ in range(ATTEMPTS):
        again = problem and f"Your last answer could not be used: {problem}. Answer again."
        text = "\n\n".join(filter(None, [prompt.situation, style.wording(want), again]))
        messages = messages_for(text, style.SYSTEM, speaker.instructions)
        log.append(
            exchange := Exchange(speaker.name, messages, forms.schema_for(want), prompt.about)
        )
        requests.send(exchange, speaker.answer)
        try:
            said: Said = style.read(exchange.text, want)
        except UnusableError as error:
            problem = str(error)
            exchange.problem = f"Not used: {problem}."
            continue
        had = best.proposals if best else ()
        fresh = _distinct(said.proposals, [*want.known, *had])
        if want.kind not in ("proposals", "offer"):
            return replace(said, proposals=fresh)
        if had and not fresh:
            break  # those are all that it has
        if fresh:
            best = replace(best or said, proposals=(had + fresh)[: MAX_PROPOSALS - len(want.known)])
        if len(had + fresh) >= want.count:
            break
        problem = "it had too few different proposals"
    if best is None:
        raise ThinkError(f"{speaker.name} gave no usable answer in {ATTEMPTS} tries: {problem}.")
    return best


def _distinct(proposals: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    """Those that repeat neither one another nor a known one."""
    firsts: dict[str, str] = {}
    for text in [*known, *proposals]:
        firsts.setdefault(" ".join(text.casefold().split()).rstrip("."), text)
    return tuple(text for text in firsts.values() if text not in known)

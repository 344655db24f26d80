"""Asks until an answer can be used, a bounded number of times. Nothing is made up in its place."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from ..engine.errors import MAX_PROPOSALS, ThinkError
from . import forms, prose
from .backend import Backend
from .exchange import CutOffError, Exchange, Messages, Requests, Wanted
from .spec import ParsedReply, Prompt, UnusableError

ATTEMPTS = 3
_ONE_OF_MANY = ("vote", "test", "repair")  # where a reply that ran on spoils only itself
T = TypeVar("T")


class NoAnswerError(ThinkError):
    """None of a model's replies could be used."""


def messages_for(text: str, *system: str) -> Messages:
    parts = [("system", "\n\n".join(filter(None, system))), ("user", text)]
    return [{"role": role, "content": content} for role, content in parts if content]


def until_usable(who: str, attempt: Callable[[str], T]) -> T:
    """`attempt` is told what was wrong last time, and raises `UnusableError` to be called again."""
    problem = ""
    for _ in range(ATTEMPTS):
        try:
            return attempt(problem)
        except UnusableError as error:
            problem = str(error)
    raise NoAnswerError(f"{who} gave no usable answer in {ATTEMPTS} tries: {problem}.")


def ask(backend: Backend, prompt: Prompt, requests: Requests, log: list[Exchange]) -> ParsedReply:
    """Each exchange is added to `log`, whatever comes of it."""
    style, spec = prose if backend.writes_prose else forms, prompt.spec
    gathered: list[ParsedReply] = []  # options, which add up from one reply to the next

    def attempt(problem: str) -> ParsedReply:
        again = problem and f"Your last answer could not be used: {problem}. Answer again."
        text = "\n\n".join(filter(None, [prompt.situation, style.wording(spec), again]))
        messages = messages_for(text, style.SYSTEM, backend.instructions)
        schema = {} if backend.writes_prose else forms.schema_for(spec)
        wanted = Wanted(spec.kind, prompt.option)
        exchange = Exchange(backend.name, messages, schema, prompt.about, prompt.notes, wanted)
        log.append(exchange)
        try:
            requests.send(exchange, backend.answer)
            reply: ParsedReply = style.read(exchange.text, spec)
            prompt.check(reply)
        except CutOffError as error:
            is_over_budget = exchange.cap and sum(exchange.tokens) >= exchange.cap
            if is_over_budget or spec.kind not in _ONE_OF_MANY:
                raise
            raise UnusableError("it ran on, and never ended") from error
        except UnusableError as error:
            exchange.problem = f"Not used: {error}."
            raise
        if not spec.wants_options:
            return replace(reply, proposals=_distinct(reply.proposals, spec.known))
        had = gathered[0].proposals if gathered else ()
        fresh = _distinct(reply.proposals, [*spec.known, *had])
        if options := (had + fresh)[: MAX_PROPOSALS - len(spec.known)]:
            gathered[:] = [replace(next(iter(gathered), reply), proposals=options)]
        if not options or (fresh and len(options) < spec.count):
            raise UnusableError("it had too few different proposals")
        return gathered[0]

    try:
        reply = until_usable(backend.name, attempt)
    except NoAnswerError:
        if not gathered:
            raise
        reply = gathered[0]
    if reply.mode in ("explore", "delegate") and not reply.proposals:  # a step's form has no list
        situation = f"To decide: {reply.text}\n\n{prompt.situation}"
        wider = prompt._replace(situation=situation, spec=replace(spec, kind="proposals"))
        return replace(reply, proposals=ask(backend, wider, requests, log).proposals)
    return reply


def _distinct(proposals: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    """Those that repeat neither one another nor a known one."""
    firsts: dict[str, str] = {}
    for text in [*known, *proposals]:
        firsts.setdefault(" ".join(text.casefold().split()).rstrip("."), text)
    return tuple(text for text in firsts.values() if text not in known)

"""Asks until an answer can be used, a bounded number of times. Nothing is made up in its place."""

from collections.abc import Callable

from ..engine.errors import MAX_PROPOSALS, ThinkError
from ..engine.text import estimate_tokens
from . import forms
from .prompts import Prompt
from .speaker import Speaker

ATTEMPTS = 3
_ROOM = 1024  # tokens; four times as many after an answer is cut off

Meter = Callable[[Speaker, int, int, bool], None]
"""Told who used how many tokens in and out, and whether that is an estimate."""


def ask(speaker: Speaker, prompt: Prompt, meter: Meter) -> forms.Answer:
    fields = prompt.schema["properties"]
    listed = next((name for name, kind in fields.items() if kind["type"] == "array"), None)
    gathered: list[str] = []
    best: forms.Answer = {}
    room, problem = _ROOM, ""
    for _ in range(ATTEMPTS):
        again = problem and f"\n\nYour last answer could not be used: {problem}. Answer again."
        messages = prompt._replace(text=prompt.text + again).messages
        reply = speaker.answer(messages, prompt.schema, room)
        sent = sum(estimate_tokens(message["content"]) for message in messages)
        got = estimate_tokens(reply.text.encode(errors="replace").decode())
        meter(speaker, *(reply.tokens or (sent, got)), reply.tokens is None)
        try:
            if reply.cut_off:
                room *= 4
                raise forms.UnusableError("it was cut off")
            answer = forms.read(reply.text, prompt.schema)
        except forms.UnusableError as error:
            problem = str(error)
            continue
        if listed is None:
            return answer
        gathered += forms.distinct(answer[listed], [*prompt.known, *gathered])
        best = (best or answer) | {listed: gathered[: MAX_PROPOSALS - len(prompt.known)]}
        if len(gathered) >= fields[listed]["minItems"]:
            return best
        problem = f"it had too few different {listed}"
    if len(gathered) >= (2 if listed == "proposals" and not prompt.known else 1):
        return best
    raise ThinkError(f"{speaker.name} gave no usable answer in {ATTEMPTS} tries: {problem}.")

"""A model's test as a cell keeps it: the claim, the code, and what came of it."""

from collections.abc import Sequence

from ..engine.nodes import Thought
from ..engine.runs.code import code_in
from ..engine.runs.results import outcome_of, output_of, status_of, subject_of
from ..engine.runs.trying import digest_of_test, is_untried
from .code import highlighted
from .excerpt import excerpt_html
from .look import DARK
from .prose import plain

STYLE = (
    ".stn-test{margin:6px 0;padding:2px 0 2px 10px;border-left:3px solid var(--tone);"
    f"max-width:860px;font-size:13px;color-scheme:light}}{DARK} .stn-test{{color-scheme:dark}}"
    ".stn-test>b{color:var(--tone)}.stn-test small{opacity:.75}"
    ".stn-test.stn-test pre{margin:4px 0 0;padding:6px 8px;max-height:22em;overflow:auto;"
    "font-size:12px;line-height:1.4;white-space:pre-wrap;border-radius:6px;background:#8881}"
    ".stn-test.stn-test pre+pre{background:none;border:1px solid #8883}"
    ".stn-test.stn-test code{background:none;padding:0;font-size:inherit}"
)
_GOOD, _BAD = "light-dark(#1c7040,#54c47f)", "light-dark(#b3261e,#ff9c94)"
_PLAIN, _OPEN = "light-dark(#2a63c0,#7aaefb)", "light-dark(#94620a,#e5ae3a)"


def test_html(test: Thought) -> str:
    """One that awaits approval gives way to the live workbench, which shows it with its button."""
    result, subject, code = test.test, subject_of(test), code_in(test.text)
    holds, problem = (result.holds, result.problem) if result else (None, "")
    title, tone = status_of(test).capitalize() or "Result", _OPEN if status_of(test) else _PLAIN
    if holds is not None:
        title, tone = ("Supported", _GOOD) if holds else ("Refuted", _BAD)
    printed = "\n".join(filter(None, [output_of(test), problem if code else test.text]))
    advice = f" To run it: {plain(try_line(test))}" if is_untried(test) else ""
    return (
        f'<div class="stn-test{" stn-line" * is_untried(test)}" style="--tone:{tone}">'
        f"<b>{title}:</b> {excerpt_html(subject.text, 300)} "
        f"<small>Thought {test.ref}, by {plain(test.author)}.{advice}</small>"
        + (code and f"<pre><code>{highlighted(code)}</code></pre>")
        + (printed and f"<pre>{plain(printed)}</pre>")
        + "</div>"
    )


def try_line(test: Thought) -> str:
    return f"%think try {test.ref} --saw {digest_of_test(test)}"


def tests_text(tests: Sequence[Thought]) -> str:
    """Code is shown in full until it has been tried, since someone is to approve it."""
    parts = (
        f"Test {test.ref} has not run:\n\n{code_in(test.text)}\n\nTo run it: {try_line(test)}"
        if is_untried(test)
        else f"Test {test.ref}, of {subject_of(test).ref}. {outcome_of(test)}"
        for test in tests
    )
    return "\n".join(parts)

"""What a model's tests have shown, and how far its conclusion keeps to that."""

import re
from collections.abc import Sequence
from decimal import Decimal

from ..answers import final_answer
from ..identity import digest, folded
from ..nodes import Node, Proposal, Thought
from ..text import cut, summary
from .code import code_in

MARK = "†"
_NUMBER = re.compile(
    r"(?:(?<![\w)])-|(?<![\w.]))(?:\d{1,40}(?:,\d{3}(?!\d))*(?:\.\d{1,40})?|\.\d{1,40})"
    r"(?:[eE][-+]?\d{1,3})?(?!\d)"
)
_COUNTS = range(11)  # as in "2 of the 3 tests"
_WORDS = {
    "untried": "not run",
    "unwritten": "no test",
    "error": "test failed",
    "stopped": "test stopped",
    "refused": "test refused",
}


def subject_of(test: Thought) -> Node:
    """What it tests. A repair follows the test that it mends."""
    while test.revises and test.revises.test:
        test = test.revises
    return test.parents[0]


def name_of(node: Node) -> str:
    return summary(node.label if isinstance(node, Proposal) else node.text, 100)


def output_of(test: Thought) -> str:
    return test.evidence["output"].text if "output" in test.evidence else ""


def has_run(test: Thought) -> bool:
    return test.test is not None and test.test.status == "ran"


def status_of(test: Thought) -> str:
    """In a word or two, if it gave no result."""
    return _WORDS.get(test.test.status, "") if test.test else ""


def outcome_of(test: Thought) -> str:
    """In a line."""
    if not (test.test and has_run(test)):
        return f"{status_of(test).capitalize()}. {test.test.problem if test.test else ''}".strip()
    said = {None: "Result:", True: "Supported:", False: "Refuted:"}[test.test.holds]
    return f"{said} {_last_lines(test) or 'it printed nothing'}"


def _last_lines(test: Thought) -> str:
    lines = [" ".join(line.split()) for line in output_of(test).splitlines() if line.strip()]
    return cut("; ".join([line for line in lines if "dtype: " not in line][-3:] or lines), 160)


def digest_of_results(tests: Sequence[Thought]) -> str:
    """Another machine's last digits are no difference."""
    outputs = (_NUMBER.sub(lambda n: f"{float(_value(n[0])):.6g}", output_of(t)) for t in tests)
    return digest(*outputs, *(f"{has_run(t)} {t.test and t.test.holds}" for t in tests))


# Numbers


def _value(text: str) -> Decimal:
    return Decimal(text.replace(",", ""))


def _numbers(text: str) -> list[Decimal]:
    return [_value(found) for found in _NUMBER.findall(text)]


def _is_rounded_from(short: Decimal, whole: Decimal) -> bool:
    return abs(short - whole) * 2 <= Decimal(1).scaleb(int(short.as_tuple().exponent))


def _agree(first: Thought, second: Thought) -> bool:
    """They end on the same thing. One may print more than the other, or round it."""
    outputs = output_of(first), output_of(second)
    ends = [re.split(r"[:=\n]| is ", output)[-1] for output in outputs]
    if not all(map(_numbers, ends)):
        return folded(ends[0]).rstrip(".") == folded(ends[1]).rstrip(".")
    ours, theirs = sorted((_numbers(output)[-50:] for output in outputs), key=len)
    if len(ours) == len(theirs):
        return all(map(_match, ours, theirs))
    return _match(ours[-1], theirs[-1])


def _match(first: Decimal, second: Decimal) -> bool:
    pairs = (first, second), (second, first)
    is_close = abs(first - second) <= abs(first) * Decimal("1e-9")
    return is_close or any(a != a.to_integral_value() and _is_rounded_from(a, b) for a, b in pairs)


def agreeing(tests: Sequence[Thought]) -> list[list[Thought]]:
    """Those that ran and printed something, in groups, the largest first."""
    groups: list[list[Thought]] = []
    for test in (test for test in tests if has_run(test) and output_of(test)):
        if group := next((group for group in groups if _agree(group[0], test)), None):
            group.append(test)
        else:
            groups.append([test])
    return sorted(groups, key=lambda group: -len(group))


# The conclusion


def concluded(
    words: str, question: str, tests: Sequence[Thought], are_ways: bool
) -> tuple[str, list[str]]:
    """The model's words under our own account of the results, and the numbers that none holds."""
    results = [number for test in tests if has_run(test) for number in _numbers(output_of(test))]
    asked = _numbers(question)
    stated = _numbers(final_answer(words).rpartition("=")[2])
    answer = ([number for number in stated if number not in asked] or stated)[-1:]
    answer = answer if are_ways or len(final_answer(words).split()) < 3 else []  # or it is prose
    given = {*asked, *(n for test in tests for n in _numbers(code_in(test.text)))}
    unheld: dict[str, None] = {}

    def marked(found: re.Match[str]) -> str:
        number, is_a_share = _value(found[1]), bool(found[2])
        held = [*results, *(each * 100 for each in results if is_a_share)]
        if [number] != answer:  # elsewhere, words may carry the sign
            held, number = [*map(abs, held)], abs(number)
            if number in given or (number / 100 in given if is_a_share else number in _COUNTS):
                return found[0]
        if any(_is_rounded_from(number, each) for each in held):
            return found[0]
        unheld[found[0]] = None
        return found[0] + MARK

    text = re.sub(rf"({_NUMBER.pattern})( ?\\?%)?", marked, words)
    note = f"\n\n{MARK} No result holds this number." if unheld else ""
    whose = "" if are_ways else "The model's own reading of that:\n\n"
    return f"{_account(tests, are_ways)}\n\n{whose}{text}{note}", [*unheld]


def verdicts_in(tests: Sequence[Thought]) -> str:
    """In a line, for a place that shows only a conclusion's start. Its words may say otherwise."""
    sides: dict[str, list[str]] = {"Refuted": [], "Supported": [], "No result": []}
    for test in tests:
        holds = test.test.holds if test.test else None
        side = "No result" if holds is None else "Supported" if holds else "Refuted"
        sides[side].append(summary(name_of(subject_of(test)), 40).rstrip("."))
    said = " ".join(f"{side}: {'; '.join(names)}." for side, names in sides.items() if names)
    return said if sides["Refuted"] or sides["Supported"] else ""


def _account(tests: Sequence[Thought], are_ways: bool) -> str:
    """It comes first, so that the last "Answer:" is the model's, and never a test's output."""
    lines = [f"- {_plain(name_of(subject_of(t)))}: {_literal(outcome_of(t))}" for t in tests]
    groups = agreeing(tests) if are_ways else []
    if not any(map(has_run, tests)):
        said = "No test gave a result."
    elif not are_ways:
        said = "The tests showed:"
    elif len(groups) > 1:
        said = "The results disagree."
    else:
        count = len(groups[0]) if groups else 0
        said = f"{count} results agree." if count > 1 else "No second result confirms this."
    return "\n".join([said, "", *lines])


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<$])", r"\\\1", text.rstrip("."))


def _literal(outcome: str) -> str:
    start, *rest = re.split(r"(?<=[.:]) ", outcome, maxsplit=1)
    return " ".join([f"**{start}**", *(f"`{each.replace('`', chr(39))}`" for each in rest)])

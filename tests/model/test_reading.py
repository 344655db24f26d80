"""Reading a model's words: prose as small models really write it, and a function's JSON."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from st_notebook import Model, Session
from st_notebook.engine.runs.tally import Tally, gist_of_answer
from st_notebook.model import forms, prose
from st_notebook.model.spec import MODES, RequestSpec, UnusableError

from ..support.chat import scripted

OPTIONS = (("2a", "Cache", ""), ("2b", "Split", ""), ("2c", "Prune", ""))
ASKED = "What do 12 passes cost over 30 days?"
STEP = RequestSpec("step", modes=tuple(MODES), about=("1", "2", "3"))


@pytest.mark.parametrize(
    "text",
    [
        "Steps:\n1. x\n2. y\n\nOptions:\n\n* **Cache**: a\n* **Split**: b\n\nPick one.",
        "Option 1: **Cache**: a\n\nOption 2: **Split**: b",
        "**Option A: Cache**: a\n\n**Option B:** **Split**: b",
        "Approach 1: **Cache**: a\nApproach 2: **Split**: b",
        "A) **Cache**: a\nB) **Split**: b",
        "- 1. **Cache**: a\n- **2) Split**: b",
        "1. Option 1: **Cache**: a\n2. Name: **Split**: b",
    ],
)
def test_options(text):
    assert prose.read(text, RequestSpec("proposals")).proposals == ("**Cache**: a", "**Split**: b")


@pytest.mark.parametrize(
    ("text", "refs"),
    [
        ("Option B, since option A is slow.", ("2b", "2a")),
        ("The best option is Option C because it is cheap.", ("2c",)),
        ("**Options C and A** are best.", ("2c", "2a")),
        ("B. It is cheap.", ("2b",)),
        ("A good way is to prune, then split.", ("2c", "2b")),
        ("D. Prune\n\nOption D is best, and does some of what Option A does.", ("2c",)),
    ],
)
def test_choices(text, refs):
    assert prose.read(text, RequestSpec("choice", count=2, options=OPTIONS)).refs == refs


@pytest.mark.parametrize(
    "text", ["Option D: my own.", "Option D, since Option A is slow.", "A hard question."]
)
def test_no_choice_is_guessed(text):
    with pytest.raises(UnusableError):
        prose.read(text, RequestSpec("choice", count=1, options=OPTIONS))


@pytest.mark.parametrize(
    ("text", "mode", "refs"),
    [
        ("First, count.", "continue", ()),
        ("Mode: explore\nWhich?\n- A\n- B\n\nAnswer: A", "done", ()),
        ("**Mode: delegate**\nWhich?\n- A\n- B", "delegate", ()),
        ("Mode: revise 2\nIt is 41.", "revise", ("2",)),
        ("Mode: branch from thought 9\nOr else.", "branch", ("3",)),
        ("So it is $\\boxed{4}$.", "done", ()),
    ],
)
def test_steps(text, mode, refs):
    said = prose.read(text, STEP)
    assert (said.mode, said.refs) == (mode, refs) and "Mode" not in said.text


@pytest.mark.parametrize("is_overdue", [False, True])
def test_a_step_loses_the_lines_that_name_its_mode_and_no_others(is_overdue):
    kept = "Median: 5\nMode: 7\n\nAnswer:\n$$\n7\n$$"
    want = RequestSpec("step", modes=STEP.modes, about=STEP.about, is_overdue=is_overdue)
    assert prose.read(kept, want).text == kept
    assert prose.read(f"Mode: explore\n{kept}\n\nMode: explore", want).text == kept


@given(st.text("ABOption -*\n.):<>/thinkMode`1 "), st.sampled_from(["proposals", "step", "choice"]))
def test_any_reply_is_read_or_asked_for_again(text, kind):
    want = RequestSpec(kind, 1, options=OPTIONS, modes=STEP.modes, about=STEP.about)
    try:
        said = prose.read(prose.apart_from_reasoning(text)[1], want)
    except UnusableError:
        return
    assert said.text.strip() and all(option.strip() for option in said.proposals)


@pytest.mark.parametrize(
    "texts",
    [
        ["Answer: 72", "**Answer:** She sold 72 clips.", "So $\\boxed{72}$", "#### 72.0"],
        ["Answer: $1,250", "The final answer is 1250 dollars", "1,250.00"],
        ["Answer: 1/2", "Answer: $\\frac{1}{2}$", "Answer: 0.5"],
        [
            "Answer: 75",
            "Answer: $75.00 for 12 passes over 30 days.",
            "Answer: 5 * 15 = 75 in 30 days",
        ],
        ["Answer: 12", "Answer: 20 - 8 = 12", "Answer: Over 30 days, $12"],
        ["Answer: 1 hour", "Answer: 1 Hours.", "Answer: 1 in all"],
        ["Answer: Yes, in 3 years.", "answer: yes"],
        ["Answer: The cache.", "Answer:\n\n**cache**"],
    ],
)
def test_answers_that_agree(texts):
    assert len(Tally.of(texts, ASKED).groups) == 1


@pytest.mark.parametrize(
    "answers",
    [
        ["3 hours", "3 days", "3 weeks", "3"],
        ["$3", "€3", "3%", "$3 million"],
        ["3 hours 20 minutes", "2 hours and 20 minutes", "20 minutes"],
        ["4:15", "5:15"],
        [r"$3 \text{ hours}$", "**3** days"],
    ],
)
def test_the_same_number_of_different_things_is_no_agreement(answers):
    assert len(Tally.of([f"Answer: {each}" for each in answers], ASKED).groups) == len(answers)


def test_a_long_list_in_the_question_is_not_one_huge_number():
    assert gist_of_answer("It is 7.", "Which is odd: " + "100," * 5000 + "7?").value == "7"


def test_answers_that_differ():
    texts = ["Answer: -5", "Answer: 5", "Answer: S3", "Answer: 3", "Answer: no", "Answer: No way"]
    tally = Tally.of(texts, ASKED)
    assert len(tally.groups) == 6 and "No answer won" in str(tally)


@pytest.mark.parametrize("spelt", [str, lambda text: json.dumps(text)[1:-1]])
@pytest.mark.parametrize("maths", [r"\frac{1}{2} \times \theta", r"\alpha \beta \neq \underline x"])
def test_maths_in_a_functions_json_keeps_its_backslashes(maths, spelt):
    reply = f'{{"thought": "{spelt(maths)}\\nthen\\ttab \\u00e9 \\"q\\""}}'
    assert forms.read(reply, RequestSpec("thought")).text == f'{maths}\nthen\ttab é "q"'


@pytest.mark.parametrize(
    "wrap", ["Sure {{thing}}!\n```json\n{}\n```", '<think>{{"thought": "No."}}</think>{}']
)
def test_a_functions_json_among_other_text(wrap):
    assert forms.read(wrap.format('{"thought": "Yes."}'), RequestSpec("thought")).text == "Yes."


def test_a_function_that_raises():
    run = Session().auto("Where to?", Model("mine", function=lambda messages, schema: 1 / 0))
    assert run.message == "mine failed with ZeroDivisionError: division by zero"


def test_schemas_keep_to_openais_strict_mode():
    allowed = {
        "object": {"title", "properties", "required", "additionalProperties"},
        "array": {"items", "minItems", "maxItems"},
        "string": {"enum"},
        "number": {"minimum", "maximum"},
    }
    schemas = {}

    def check(schema):
        assert schema.keys() - {"type"} <= allowed[schema["type"]]
        if schema["type"] == "object":
            assert schema["required"] == list(schema["properties"])
            assert schema["additionalProperties"] is False
        for part in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            check(part)

    def listening(messages, schema):
        schemas[schema["title"]] = schema
        return scripted(messages, schema)

    for plan in ("layered", "free", "vote", "challenge", "test"):
        Session().auto("Where to?", Model(function=listening, chooser="model", keep=2), plan)
    assert schemas.keys() == {"proposals", "choice", "thought", "conclusion", "step"}
    for schema in schemas.values():
        check(schema)

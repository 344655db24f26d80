"""Does a model do better with a plan? Compares each with one plain request.

    python -m benchmarks.reasoning PROBLEMS.jsonl ollama/NAME --count 50 --plans layered vote

Each line of the file has a `question`, and one of these:

- An `answer`, whose last line holds the right one, as in GSM8K. A reply is right if the number that
  it states is that one. The plain request asks for a worked answer.
- A `table` (a CSV file in `tables/`, beside the file) and `answers`, which are numbers by name. The
  plain request asks for code, which is run once. A reply is right if each of those numbers is
  within 0.011 of one in it. For code that is all that it prints, and for a plan only its "Answer:".

Finished work is kept in `--folder`, so a run that is cut short goes on where it was.
"""

import json
import re
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from st_notebook import Model, Run, Session, Table, evaluate
from st_notebook.engine.answers import final_answer
from st_notebook.engine.grammar.cells import TESTING
from st_notebook.engine.runs.code import code_in
from st_notebook.engine.runs.tally import gist_of_answer
from st_notebook.model.prose import wording
from st_notebook.model.situation import described
from st_notebook.model.spec import RequestSpec, listed
from st_notebook.whatif.trying import run_test

Problem = dict[str, Any]
_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?")
_TOLERANCE = 0.011


def _variables(problem: Problem) -> dict[str, object]:
    import pandas as pd

    return {"df": pd.read_csv(problem["table"])} if "table" in problem else {}


def plainly(model: Model, problem: Problem) -> str:
    """In the words that a plan uses, so that only the plan differs."""
    if not (variables := _variables(problem)):
        return model.ask(f"{problem['question']}\n\n{wording(RequestSpec('vote'))}")[0]
    asking = wording(RequestSpec("test", given=("df",), is_a_way=True))
    parts = [f"Question: {problem['question']}", listed("Data", described(variables)), asking]
    output = run_test(code_in(model.ask("\n\n".join(parts))[0]), variables).output
    return "Answer: " + " ".join(output.replace(":", " ").split())[-1900:]


def by_plan(model: Model, plan: str, problem: Problem) -> Run:
    given = _variables(problem)
    return Session().auto(problem["question"], model, plan, variables=given, run=plan in TESTING)


def is_right(problem: Problem, answer: str) -> bool:
    if "answers" in problem:
        stated = [float(n.replace(",", "")) for n in _NUMBER.findall(final_answer(answer))]
        right = problem["answers"].values()
        return all(any(abs(n - each) <= _TOLERANCE for n in stated) for each in right)
    gist = partial(gist_of_answer, question=problem["question"])
    return gist(final_answer(answer)).value == gist(final_answer(problem["answer"])).value


def compare(
    problems: list[Problem], model: Model, plans: list[str], folder: Path, at_once: int
) -> Table:
    solvers: dict[str, Any] = {
        plan: partial(plainly, model) if plan == "plain" else partial(by_plan, model, plan)
        for plan in plans
    }
    with ThreadPoolExecutor(at_once) as pool:
        return evaluate(problems, solvers, correct=is_right, folder=folder, executor=pool)


def read(path: Path) -> list[Problem]:
    lines = filter(str.strip, path.read_text("utf-8-sig").split("\n"))
    return [
        problem | ({"table": str(path.parent / "tables" / name)} if name else {})
        for problem in map(json.loads, lines)
        for name in [problem.get("table")]
    ]


def main(arguments: list[str] | None = None) -> None:
    parser = ArgumentParser(description="Compares plans with one plain request.")
    parser.add_argument("problems", type=Path)
    parser.add_argument("model")
    parser.add_argument("--url")
    parser.add_argument("--plans", nargs="+", default=["plain", "layered", "investigate"])
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--at-once", type=int, default=4)
    parser.add_argument("--folder", type=Path, default=Path("runs"))
    given = parser.parse_args(arguments)
    settings = {"url": given.url, "temperature": given.temperature, "timeout": 3000}
    model = Model(given.model, chooser="model", **settings)
    folder = given.folder / f"{given.model.replace('/', '-')}-{given.temperature:g}"
    print(compare(read(given.problems)[: given.count], model, given.plans, folder, given.at_once))


if __name__ == "__main__":
    main()

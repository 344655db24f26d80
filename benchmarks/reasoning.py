"""Does a model reason better in a tree? Compares one plain request with three plans.

    python -m benchmarks.reasoning PROBLEMS.jsonl ollama/NAME --count 50

Each line of the file has a `question` and an `answer`, whose last line holds the right one, as in
GSM8K. Finished work is kept in `--folder`, so a run that is cut short goes on where it was.
"""

import json
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from st_notebook import Model, Run, Session, Table, evaluate
from st_notebook.engine.answers import final_answer
from st_notebook.engine.runs.tally import gist_of_answer
from st_notebook.model.prose import wording
from st_notebook.model.spec import RequestSpec

Problem = dict[str, str]


def plainly(model: Model, problem: Problem) -> str:
    """In the words that a vote uses, so that only the plan differs."""
    return model.ask(f"{problem['question']}\n\n{wording(RequestSpec('vote'))}")[0]


def by_plan(model: Model, plan: str, problem: Problem) -> Run:
    return Session().auto(problem["question"], model, plan)


def is_right(problem: Problem, answer: str) -> bool:
    gist = partial(gist_of_answer, question=problem["question"])
    return gist(final_answer(answer)).value == gist(final_answer(problem["answer"])).value


def compare(problems: list[Problem], model: Model, folder: Path, at_once: int) -> Table:
    solvers: dict[str, Any] = {"plain": partial(plainly, model)}
    solvers |= {plan: partial(by_plan, model, plan) for plan in ("layered", "vote", "free")}
    with ThreadPoolExecutor(at_once) as pool:
        return evaluate(problems, solvers, correct=is_right, folder=folder, executor=pool)


def main(arguments: list[str] | None = None) -> None:
    parser = ArgumentParser(description="Compares one plain request with three plans.")
    parser.add_argument("problems", type=Path)
    parser.add_argument("model")
    parser.add_argument("--url")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--at-once", type=int, default=4)
    parser.add_argument("--folder", type=Path, default=Path("runs"))
    given = parser.parse_args(arguments)
    lines = filter(str.strip, given.problems.read_text("utf-8-sig").split("\n"))
    problems = [json.loads(line) for line in lines][: given.count]
    settings = {"url": given.url, "temperature": given.temperature, "timeout": 3000}
    model = Model(given.model, chooser="model", **settings)
    folder = given.folder / f"{given.model.replace('/', '-')}-{given.temperature:g}"
    print(compare(problems, model, folder, given.at_once))


if __name__ == "__main__":
    main()

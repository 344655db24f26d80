"""How many silent choices does `%think review` find, and how many of its edits verify?

    python -m benchmarks.review ollama/NAME

Each analysis is a few cells. A line that starts with "* " holds a silent choice, and the model
never sees that mark. A choice is found if a finding is about that line.
"""

import os
import tempfile
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from st_notebook import Model, ThinkError
from st_notebook.model.exchange import Requests
from st_notebook.model.reviewing import review
from st_notebook.model.settings import backends_of
from st_notebook.page.forking import Finding, fork_of
from st_notebook.page.statements import spelt
from st_notebook.whatif.job import Asked, Cell, Job
from st_notebook.whatif.verifying import Verifier

ANALYSES = {
    "affairs": """
import statsmodels.api as sm, statsmodels.formula.api as smf
df = sm.datasets.fair.load_pandas().data

* df = df[df["age"] < 40]
* df["cheated"] = (df["affairs"] > 0).astype(int)

* fit = smf.ols("cheated ~ religious + yrs_married", df).fit()
effect = fit.params["religious"]
""",
    "carbon": """
import numpy as np, statsmodels.api as sm
co2 = sm.datasets.co2.load_pandas().data["co2"]

* co2 = co2.dropna()
* yearly = co2.resample("YE").mean()
* recent = yearly[yearly.index.year >= 1980]

* slope = np.polyfit(recent.index.year, recent, 1)[0]
""",
    "crime": """
import statsmodels.api as sm
from scipy import stats
states = sm.datasets.statecrime.load_pandas().data

* states = states.drop("District of Columbia")
* poor = states["poverty"] > states["poverty"].median()

* p = stats.ttest_ind(states["murder"][poor], states["murder"][~poor]).pvalue
* significant = p < 0.05
""",
    "tumours": """
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
X, y = load_breast_cancer(return_X_y=True)

* X = StandardScaler().fit_transform(X)
* X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)

* model = KNeighborsClassifier(n_neighbors=5).fit(X_train, y_train)
accuracy = model.score(X_test, y_test)
""",
    "food": """
import numpy as np, statsmodels.api as sm
homes = sm.datasets.engel.load_pandas().data

* homes = homes[homes["income"] < homes["income"].quantile(0.95)]
* homes["size"] = np.log(homes["income"])
homes["share"] = homes["foodexp"] / homes["income"]

* r = homes["size"].corr(homes["share"])
""",
}


def cells_of(analysis: str) -> list[str]:
    return analysis.replace("\n* ", "\n").strip().split("\n\n")


def findings_for(model: Model, analysis: str) -> tuple[Finding, ...]:
    requests = Requests(lambda exchange: None)
    try:
        return review(backends_of(model)[0], cells_of(analysis), [], requests, []).findings
    except ThinkError as error:
        print(error)
        return ()


def marks_for(analysis: str, findings: tuple[Finding, ...]) -> tuple[int, int, int, int]:
    """The choices listed, those found, all findings, and those whose edits verify."""
    sources, verified = cells_of(analysis), 0
    listed = {spelt(line[2:]) for line in analysis.split("\n") if line.startswith("* ")}
    with tempfile.TemporaryDirectory() as folder:
        cells = [Cell(number, f"cell-{number}", its) for number, its in enumerate(sources, 1)]
        verifier = Verifier(Job(cells=cells, folder=folder, asked=Asked()), os.environ)
        for finding in findings:
            if fork := fork_of(finding, sources):
                trial = verifier.trial(finding.name, fork, lambda: False)
                verified += not trial.problem
                print(f"  {finding.question} {finding.others}\n    {trial}")
    return len(listed), len(listed & {each.statement for each in findings}), len(findings), verified


def main(arguments: list[str] | None = None) -> None:
    parser = ArgumentParser(description="Reviews five small analyses.")
    parser.add_argument("model")
    parser.add_argument("--url")
    parser.add_argument("--temperature", type=float, default=0.7)
    given = parser.parse_args(arguments)
    model = Model(given.model, url=given.url, temperature=given.temperature, timeout=3000)
    with ThreadPoolExecutor() as pool:
        found = [*pool.map(partial(findings_for, model), ANALYSES.values())]
    rows = [marks_for(*pair) for pair in zip(ANALYSES.values(), found, strict=True)]
    for name, row in (
        *zip(ANALYSES, rows, strict=True),
        ("In all", map(sum, zip(*rows, strict=True))),
    ):
        print("{}: {} listed, {} found; {} findings, {} verify".format(name, *row))


if __name__ == "__main__":
    main()

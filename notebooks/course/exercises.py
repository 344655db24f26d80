"""Each lesson's exercise: what it looks for in your tree, and what to try if that is missing."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle

from st_notebook import Proposal, Session, Thought, current

from . import game24

Goal = tuple[object, str, str]  # whether it is met, what it is, and the advice
Goals = Callable[[Session], Iterator[Goal]]
_MOST_EXPANSIONS = 8


class _Checklist:
    """An output that is marked again after each cell, so work counts wherever on the page it is."""

    def __init__(self) -> None:
        self._mark: Callable[[], str] | None = None
        self._handle, self._said = DisplayHandle(), ""

    def show(self, mark: Callable[[], str]) -> None:
        if self._mark is None and (shell := get_ipython()):
            shell.events.register("post_run_cell", self._follow)
        self._mark, self._handle, self._said = mark, DisplayHandle(), mark()
        self._handle.display({"text/plain": self._said}, raw=True)

    def _follow(self, _: object) -> None:
        if self._mark and (said := self._mark()) != self._said:
            self._said = said
            self._handle.update({"text/plain": said}, raw=True)


def _exercise(*worked: str) -> Callable[[Goals], Callable[..., None]]:
    """Makes a check of its cell's session. `worked` are the titles of the lesson's own."""

    def decorate(goals_of: Goals) -> Callable[..., None]:
        checklist = _Checklist()

        def marks(session: Session) -> str:
            name = f"“{session.title}”" if session.title else "the untitled session"
            if session.title in worked:
                return f"{name} is the lesson's own tree. Run the exercise's %think new cell first."
            goals = list(goals_of(session))
            lines = (f"✓ {goal}" if met else f"✗ {goal}. {advice}" for met, goal, advice in goals)
            left = sum(not met for met, _, _ in goals)
            end = f"{left} to go. This list follows your cells." if left else "All done."
            return "\n".join([f"Marking {name}.", *lines, "", end])

        def check(session: Session | None = None) -> None:
            checklist.show(partial(marks, session or current()))

        return check

    return decorate


def _path_to(node: Thought | Proposal) -> list[Thought | Proposal]:
    path = [node]
    while above := [node.thought] if isinstance(node, Proposal) else node.parents:
        path.append(node := above[0])
    return path[::-1]


def _conclusion(session: Session, advice: str = "End with --done --confidence 0.8.") -> Goal:
    """The latest, whatever has been written since."""
    goal = "A conclusion, with a confidence"
    last = next((t for t in reversed(session.thoughts) if t.mode == "done"), None)
    if last is None:
        return False, goal, advice
    for node in _path_to(last):
        if node.state == "passed":
            advice = (
                f"Thought {last.ref} follows {node.ref}, which you turned down. Conclude again."
            )
            return False, goal, advice
    advice = f"Add --confidence 0.8, or your own figure, to the first line of thought {last.ref}."
    return last.confidence is not None, goal, advice


def _merge(session: Session, advice: str) -> Goal:
    return any(len(t.parents) > 1 for t in session.thoughts), "A merge", advice


def _named(thoughts: list[Thought]) -> str:
    return f"Thought{'s' * (len(thoughts) > 1)} {', '.join(thought.ref for thought in thoughts)}"


@_exercise("Checkout latency")
def first_tree(session: Session) -> Iterator[Goal]:
    figures = session.stats()
    yield figures["branch_thoughts"], "A branch", "Try another explanation: --branch ID --from 1."
    yield figures["revision_thoughts"], "A revision", "Correct a thought: --revise 2."
    yield _merge(session, "Weigh your lines against each other with --merge.")
    yield _conclusion(session)


@_exercise("One idea at a time", "Options first")
def wide_before_deep(session: Session) -> Iterator[Goal]:
    questions = [thought for thought in session.thoughts if thought.proposals]
    narrow = [question for question in questions if len(question.proposals) < 3]
    bare = [question for question in questions if not (question.choice and question.choice.reason)]
    none = "List some under --delegate."
    yield (
        len({question.layer for question in questions}) >= 2,
        "Options on two layers",
        "Pick an option, then --delegate again under it.",
    )
    yield (
        questions and not narrow,
        "Three or more options each time",
        f"{_named(narrow)}: add more." if narrow else none,
    )
    yield (
        questions and not bare,
        "A pick and a reason each time",
        f"{_named(bare)}: type a reason, then click an option." if bare else none,
    )
    yield _conclusion(session)


@_exercise("Passenger forecast")
def let_the_data_choose(session: Session) -> Iterator[Goal]:
    question = next((t for t in reversed(session.thoughts) if t.proposals), None)
    options, choice = (question.proposals, question.choice) if question else ([], None)
    scored = [p for p in options if any(value is not None for value in p.values.values())]
    name = _named([question]) if question else "Your question"
    yield len(scored) >= 3, "Three options in a grid", f"{name} has {len(scored)} with scores."
    if choice is None:
        yield False, "A pick that the grid supports", f"{name} has no pick."
    else:
        pick = choice.proposals[0]
        fault = "is beaten" if pick.dominated else "has no scores" * (pick not in scored)
        fault = fault or "was picked before these scores" * choice.outdated
        yield not fault, "A pick that the grid supports", f"{pick.ref} {fault}. Pick again."
    claims = [t for t in session.thoughts if t.claim and t.state != "revised"]
    failed = [thought for thought in claims if thought.state == "failed"]
    yield (
        claims and not failed,
        "A claim that holds",
        f"{_named(failed)} failed." if failed else "Write a thought with --holds.",
    )
    yield _conclusion(session)


@_exercise("Greedy", "Beam")
def game_of_24(session: Session) -> Iterator[Goal]:
    fault = _fault_in_the_last_game(session)
    yield not fault, "24 is made", fault
    questions = [thought for thought in session.thoughts if thought.proposals]
    dead_ends = [
        p for question in questions for p in question.proposals if p.evidence == "Dead end"
    ]
    spent = len(questions) + len(dead_ends)
    yield (
        0 < spent <= _MOST_EXPANSIONS,
        f"At most {_MOST_EXPANSIONS} expansions",
        f"This tree took {spent}.",
    )


def _fault_in_the_last_game(session: Session) -> str:
    ends = [thought for thought in session.thoughts if thought.mode == "done"]
    if not ends:
        return "Search with session=current()."
    moves = [node for node in _path_to(ends[-1]) if isinstance(node, Proposal)]
    resume = "Run game.resume() in a new cell below"
    for move in moves:
        choice = move.thought.choice
        if choice and choice.by_person and choice.proposals and move not in choice.proposals:
            return f"You picked “{choice.proposals[0].text}”. {resume} that pick."
    fault = _fault_in([session.thoughts[0].text, *(move.text for move in moves)])
    return fault and f"{fault} Pick another move. {resume} your pick."


def _fault_in(game: list[str]) -> str:
    """Names the move that lost, and not the one that wins."""
    for before, move in pairwise(game):
        if not game24.is_legal(before, move):
            return f"“{move}” can't follow “{before}”."
        if not game24.exact([move]):
            return f"“{move}” is a dead end."
    return "" if game24.won(game) else f"24 can still be made from “{game[-1]}”."


@_exercise("Bakery waste")
def connected_model(session: Session) -> Iterator[Goal]:
    kept = max((len(thought.picks) for thought in session.thoughts), default=0)
    has_worked = any(thought.wording.via == "model" for thought in session.thoughts)
    yield has_worked, "The model has worked", "Add --auto to the question."
    yield kept >= 2, "Two options kept", "Connect the model with --chooser saving --keep 2."
    yield _merge(session, "Add --strategy converge to the question.")
    yield _conclusion(session, "The model concludes once every pick is made.")


@_exercise("Agents", "")
def steer_an_agent(session: Session) -> Iterator[Goal]:
    figures = session.stats()
    findings = " ".join(f"Thought {f.thought}: {f.message}" for f in session.check())
    yield figures["proposals"] >= 3, "Three options", 'Send "proposals".'
    yield figures["picks"], "A pick", 'Send "selectProposal": "1a".'
    yield figures["branch_thoughts"], "A branch", 'Send "continuationMode": "branch".'
    yield _conclusion(session, 'End with "continuationMode": "done" and a "confidence".')
    yield not findings, "No findings", findings


@_exercise("Penguin bills")
def would_it_hold(session: Session) -> Iterator[Goal]:
    forks = [t for t in session.thoughts if t.name and len(t.proposals) > 1]
    yield forks, "A fork", "List a second option under a question that has a --name."
    roads = [road for road in session.roads() if road["status"] == "ran"]
    results: dict[Thought, dict[str, str]] = {fork: {} for fork in forks}
    for road in roads:
        for fork in (fork for fork in forks if fork.name in road["picks"]):
            results[fork][str(road["picks"][fork.name])] = str(road["values"])
    tried = [fork for fork in forks if len(results[fork]) >= len(fork.proposals)]
    yield (
        tried,
        "A what-if has run each option",
        "Give each one a place in picked(...), and run the cells again, down to %think whatif.",
    )
    yield (
        any(len({*results[fork].values()}) > 1 for fork in tried),
        "The fork moves the number",
        "Make each option choose other birds." if tried else "The what-if will show if it does.",
    )
    yield (
        any(fork.choice and fork.choice.reason for fork in forks),
        "A reason for your pick",
        "Type one that would stand whatever the result, and click your option.",
    )
    faults = [finding.message for finding in session.check() if finding.kind != "hint"]
    yield not faults, "A conclusion that stands", " ".join(faults[:1])

"""The commands that check, count, search and compare files and folders of sessions and logs."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..comparing import reports, slides
from ..engine.codec import parse_json
from ..engine.errors import ThinkError
from ..engine.findings import Finding
from ..engine.stats import Totals, session_figures
from ..engine.text import plural, printable, summary
from ..engine.verdict import Gap, Verdict, verdict_of
from ..files import finding
from ..files.disk import read_whole
from ..files.handouts import write_a_handout
from ..files.logs.collector import Chain, Collector
from ..files.progress import progress_bar
from ..files.sources import UnknownFormatError, files_in, read_source
from ..whatif.job import Asked
from .terminal import print_table, warn
from .what_if import run_for_a_check

_EACH = {
    "file": "File",
    "chain": "Chain",
    "author": "Author",
    "thoughts": "Thoughts",
    "branch_thoughts": "Branch",
    "revision_thoughts": "Revised",
    "proposals": "Options",
    "picks": "Picks",
    "estimated_tokens": "Tokens",
    "ending": "Ending",
}


def _read(
    paths: Sequence[Path],
    deliver: Callable[[Chain], None],
    run: Asked | None = None,
    as_hand_ins: bool = False,
) -> Collector:
    """In a folder, a file that is in our formats but can't be read is a gap."""
    for path in paths:
        if re.fullmatch("[0-9a-f]{4,12}", str(path)) and not os.path.exists(path):
            raise ThinkError(
                f"There is no file {path}. For a stored session, first run: "
                f"st-notebook export {path} session.json"
            )
    files = [
        (path, named, os.path.getsize(path) if os.path.isfile(path) else 0)
        for path, named in files_in(paths, warn)
    ]
    total, done = sum(size for _, _, size in files), 0
    sink, unknown = Collector(deliver, as_hand_ins), []
    with progress_bar("Reading") as progress:
        for path, named, size in files:
            try:
                if not (run and run_for_a_check(path, sink, run)):
                    read_source(path, sink, lambda at: progress(done + at, total))  # noqa: B023
            except ThinkError as error:
                if named:
                    raise
                if isinstance(error, UnknownFormatError) and path.suffix.lower() != ".ipynb":
                    unknown.append(path)
                else:
                    sink.path = path
                    why = str(error).removeprefix(f"{path.name}: ")
                    sink.note([Gap("damaged", f"Skipped. {why}")])
            done += size
            progress(done, total)
    sink.close()
    for problem in sink.problems():
        warn(problem)
    if unknown:
        warn(f"Skipped {plural(len(unknown), 'file')} in no format that st-notebook reads:")
        for path in unknown:
            warn(f"  {path}")
    return sink


def check(paths: Sequence[Path], as_json: bool, runs: bool, **flags: Any) -> int:
    found: list[tuple[str, int | None, Finding]] = []
    chains = 0

    def take(chain: Chain) -> None:
        nonlocal chains
        chains += 1
        found.extend((str(chain.path), chain.number, f) for f in verdict_of(chain.tree).findings)

    for path, gap in _read(
        paths, take, Asked(**flags) if runs else None
    ).gaps():  # a file may have gaps, and no chain
        found.append((str(path), None, gap.finding))
    found.sort(key=lambda entry: (entry[0], entry[1] or 0))
    if as_json:
        rows = [{"file": file, "chain": chain} | asdict(f) for file, chain, f in found]
        print(json.dumps(rows, indent=2))
    else:
        for file, chain, f in (entry for entry in found if entry[1]):
            where = f"{file}: chain {chain}, thought {f.thought}"
            print(printable(f"{where}: {f.kind} {f.code}: {f.message}"))
        kinds = Counter(finding.kind for _, _, finding in found)
        counts = f"{plural(kinds['rule'], 'broken rule')}, {plural(kinds['hint'], 'hint')}"
        doubt = f" Can't vouch for {plural(kinds['unverified'], 'part')}, named above."
        print(f"{plural(chains, 'chain')} checked: {counts}.{doubt if kinds['unverified'] else ''}")
    return Verdict(tuple(finding for _, _, finding in found)).status


def _row(chain: Chain) -> dict[str, Any]:
    tree = chain.tree
    authors = Counter(t.author for t in tree.thoughts.values() if not t.wording.run)
    figures = session_figures(tree)
    return {
        "file": str(chain.path),
        "chain": chain.number,
        "title": chain.document.title,
        "author": ", ".join(author for author, _ in authors.most_common()),
        **{key: figures[key] for key in (*_EACH, "alternatives") if key in figures},
        "ending": tree.newest.wording.done_reason if tree.newest else None,
    }


def stats(paths: Sequence[Path], as_json: bool, each: bool) -> None:
    if each:
        rows: list[dict[str, Any]] = []
        _read(paths, lambda chain: rows.append(_row(chain)), as_hand_ins=True)
        rows.sort(key=lambda row: (row["file"], row["chain"]))
        if as_json:
            print(json.dumps(rows, indent=2))
        else:
            shown = (
                r | {"author": summary(r["author"], 40), "ending": r["ending"] or "open"}
                for r in rows
            )
            print_table(list(_EACH.values()), ([row[key] for key in _EACH] for row in shown))
        return
    totals = Totals()
    sink = _read(paths, lambda chain: totals.add(chain.tree, chain.interrupted))
    totals.conversations = len(sink.conversations)
    totals.conversations_using_tool = sum(sink.conversations.values())
    totals.failed_calls = sink.failed_calls
    figures = asdict(totals)
    if as_json:
        print(json.dumps(figures, indent=2))
    else:
        print_table(["Measure", "Value", "Share"], (_measure(key, figures) for key in figures))


def _measure(key: str, figures: dict[str, Any]) -> tuple[str, float, str]:
    whole = key.rpartition("_")[2].replace("tool", "conversations")
    is_part = whole != key and whole in ("conversations", "chains", "thoughts") and figures[whole]
    share = f"{figures[key] / figures[whole]:.1%} of {whole}" if is_part else ""
    return key.replace("_", " ").capitalize(), figures[key], share


def compare(paths: Sequence[Path], as_json: bool, out: Path | None, force: bool) -> None:
    comparison = reports.Comparison.of(paths)
    if out:
        slides.write(comparison, out.expanduser(), None if force else "--force")
    if as_json:
        print(json.dumps(reports.as_data(comparison), indent=2))
    else:
        print(
            printable(f"Wrote {out}: {comparison.heading}.") if out else reports.as_text(comparison)
        )
    for problem in comparison.problems:
        warn(problem)


def find(text: str, paths: Sequence[Path], as_json: bool) -> int:
    hits = [*finding.find(text, paths, warn)]
    if as_json:
        print(json.dumps([*map(asdict, hits)], indent=2))
    else:
        print("\n\n".join(map(finding.as_text, hits)) or "No thought has all of those words.")
    return 0 if hits else 1


def handout(lesson: Path, out: Path, force: bool) -> None:
    if out.exists() and not force:
        raise ThinkError(f"{out} exists. To replace it, add --force.", "would-replace")
    write_a_handout(parse_json(read_whole(lesson)), out)
    print(printable(f"Wrote {out}. What it holds will not count as any learner's work."))

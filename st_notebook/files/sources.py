"""Opens any file that holds thinking, telling its format by its content."""

import io
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from ..engine.codec import parse_json
from ..engine.errors import MAX_FILE_BYTES, Code, ThinkError
from ..engine.text import mended, plural
from ..engine.verdict import Gap
from .disk import explained, read_whole
from .logs import READERS as _LOGS
from .logs.collector import Chain, Collector
from .logs.reader import Reader, holds_a_call
from .notebooks import Notebooks
from .stamps import BESIDE

READERS: tuple[type[Reader], ...] = (*_LOGS, Notebooks)
SKIPPED = frozenset([".ipynb_checkpoints", ".git", "__MACOSX"])  # folders
_LOOK_AT = 500  # records, before a file is given up as unknown
_SUSPECTS = 50
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # as "surrogateescape" leaves such a byte
_REPORT_EVERY = 1 << 20


class UnknownFormatError(ThinkError):
    code = "unknown-format"


def files_in(paths: Sequence[Path], warn: Callable[[str], None]) -> list[tuple[Path, bool]]:
    """Each file once, and whether it was named. Jupyter's checkpoints would count one twice."""

    def skipped(error: OSError) -> None:
        warn(f"Skipped {error.filename}: {error.strerror}.")

    found: list[tuple[Path, bool]] = []
    for path in paths:
        if not os.path.isdir(path):
            found.append((path, True))
        for folder, folders, names in os.walk(path, onerror=skipped) if os.path.isdir(path) else ():
            folders[:] = sorted(set(folders) - SKIPPED)
            files = (Path(folder, name) for name in sorted(names) if not name.endswith(BESIDE))
            found += [(file, False) for file in files if os.path.isfile(file)]
    return list({os.path.realpath(path): (path, named) for path, named in found}.values())


def read_source(
    path: Path,
    sink: Collector,
    advance: Callable[[int], None] | None = None,
    content: bytes | None = None,
) -> None:
    """Feeds one file to `sink`. `advance` is told how many bytes have been read so far.

    With `content`, as of a file in an archive, `path` is only its name.
    """
    try:
        with explained("read", path), _opened(path, content) as raw:
            encoding = json.detect_encoding(raw.peek(4)[:4])
            errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
            with io.TextIOWrapper(raw, encoding, errors) as file:
                sink.begin(path)
                suspects: list[Any] = []
                size = path.stat().st_size if content is None else len(content)
                if _is_one_document(file, size):
                    suspects.append(parse_json(content or read_whole(path)))
                    _read(iter([(1, suspects[0])]), sink)
                else:
                    _read(_lines(file, advance, suspects), sink)
                _check_nothing_was_missed(sink, suspects)
    except UnknownFormatError as error:
        raise UnknownFormatError(f"{path.name}: {error}") from None
    except UnicodeError:
        raise UnknownFormatError(f"{path.name}: It is not UTF-8 or UTF-16 text.") from None
    except ThinkError as error:
        if error.code == "io":  # which names its file
            raise
        code: Code = "limit" if error.code == "limit" else "bad-file"
        raise ThinkError(f"{path.name}: {error}", code) from None
    finally:
        sink.end()


def _opened(path: Path, content: bytes | None) -> "io.BufferedReader[Any]":
    return path.open("rb") if content is None else io.BufferedReader(io.BytesIO(content))


def read_chains(
    path: Path, content: bytes | None = None, as_a_hand_in: bool = False
) -> tuple[list[Chain], Collector]:
    chains: list[Chain] = []
    sink = Collector(chains.append, as_a_hand_in)
    read_source(path, sink, content=content)
    sink.close()
    found = tuple(sink.gaps_in(path))
    for each in chains:
        each.document = replace(each.document, gaps=each.document.gaps + found)
    return sorted(chains, key=lambda each: each.number), sink


def choose_chain(path: Path, chains: list[Chain], number: int | None) -> Chain:
    if not chains:
        why = "" if path.suffix == ".ipynb" else ": its conversation did not use the tool"
        raise ThinkError(f"{path.name} holds no thoughts{why}.")
    if number is None and len(chains) == 1:
        return chains[0]
    if number is None or not 1 <= number <= len(chains):
        holds = f"{path.name} holds {plural(len(chains), 'chain')}"
        raise ThinkError(f"{holds}. Choose with --chain N, from 1 to {len(chains)}.")
    return chains[number - 1]


def _read(records: Iterator[tuple[int, Any]], sink: Collector) -> None:
    skipped = []
    for number, record in islice(records, _LOOK_AT):
        skipped.append((number, record))
        samples = record[:_LOOK_AT] if isinstance(record, list) else [record]
        kind = next((k for sample in samples for k in READERS if k.recognises(sample)), None)
        if kind:
            break
    else:
        formats = ", ".join(kind.name for kind in READERS)
        raise UnknownFormatError(f"This is not a format that st-notebook reads: {formats}.")
    reader: Reader = kind(sink)
    for sink.line, record in chain(skipped, records):
        if isinstance(record, dict):
            reader.record(record)
        elif isinstance(record, list):
            reader.array(record)
        else:
            reader.text(str(record))


def _check_nothing_was_missed(sink: Collector, suspects: list[Any]) -> None:
    """Readers pass over what they don't know, and that must not read as "no call was made"."""
    if sink.hidden_calls:
        why = (
            f"It logs {plural(sink.hidden_calls, 'tool call')} with no name or arguments, as "
            "Claude Desktop now does. With st-notebook as the server, see st-notebook list."
        )
        if not sink.calls:
            raise ThinkError(why)
        sink.note([Gap("damaged", why)])
    elif not sink.calls and any(map(holds_a_call, suspects)):
        raise ThinkError("It holds calls of the tool, in a form that st-notebook can't read.")


def _lines(
    file: TextIO, advance: Callable[[int], None] | None, suspects: list[Any]
) -> Iterator[tuple[int, Any]]:
    """Each line's JSON value, or its text if it has none.

    Those that may hold a call of the tool are added to `suspects`.
    """
    number = since = 0
    while line := file.readline(MAX_FILE_BYTES):
        number += 1
        if advance and (since := since + len(line)) > _REPORT_EVERY:
            since = 0
            advance(file.buffer.tell())
        if not line.isascii() and _NOT_UTF8.search(line):
            line = _mended(line, number)
        try:
            record = json.loads(line)
            if len(suspects) < _SUSPECTS and "equential" in line and "thought" in line:
                suspects.append(record)
            yield number, record
        except (ValueError, RecursionError):
            # A last line with no end is still being written.
            if line.strip() and (line.endswith("\n") or not line.startswith("{")):
                yield number, line
            if len(line) == MAX_FILE_BYTES:
                raise ThinkError(
                    f"Line {number} is too big: the limit is 256 MB.", "limit"
                ) from None


def _mended(line: str, number: int) -> str:
    """A tool's output may hold any bytes, and a log may end in mid-letter. A thought may not."""
    if "thought" in line and _NOT_UTF8.search(line.rstrip()[:-3]):
        raise ThinkError(f"Line {number} is not UTF-8 text. Save the file as UTF-8.")
    return mended(line)


def _is_one_document(file: TextIO, size: int) -> bool:
    """True of JSON that doesn't keep to one value a line, which includes damaged documents."""
    start = file.read(1 << 22).lstrip()
    file.seek(0)
    if not start:
        raise UnknownFormatError("It is empty.")
    if not start.startswith(("{", "[")):
        return False
    lines = [line for line in start.split("\n", 50)[:50] if line.strip()]
    if len(lines) == 1 and len(start) > 1 << 21:
        return start.startswith(("[", '{"format"')) and size > MAX_FILE_BYTES
    if lines[0].strip() in ("[", "{"):
        return True
    for line in lines:
        with suppress(ValueError, RecursionError):
            if line.startswith(("{", "[")) and isinstance(json.loads(line), dict | list):
                return False
    return True

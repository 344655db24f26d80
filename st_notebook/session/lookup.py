"""Finds each option's row in a dict, a Series or a DataFrame.

Text matches text, whatever its case and spacing. A number matches a label of the same value, so
0.5 is the row of "0.50". Row numbers match nothing. Where two readings remain, it is an error.
"""

import re
import struct
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

from ..engine.errors import ThinkError, completion, nearest, quoted
from ..engine.text import summary

Option = tuple[str, str, str]  # its label, text and ref
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
# What row numbers are called in an index, and after `reset_index`, `with_row_index` or a CSV file.
_UNNAMED = re.compile(r"|index|level_\d+|Unnamed: \d+")


class _Keys(NamedTuple):
    """An index or a column, which may hold the labels."""

    name: str
    values: Sequence[Any]
    rows: list[list[int]]  # for each option, the positions that it matches
    is_index: bool

    @property
    def found(self) -> int:
        return sum(map(bool, self.rows))


def look_up(
    source: Any, options: Sequence[Option], by: str, criteria: Sequence[str]
) -> tuple[list[Any], str | None]:
    """Each option's value or row, or else a `ThinkError`; and any column that held the labels."""
    if hasattr(source, "to_dicts"):  # polars
        values = source.to_dicts()
        keys = _best(_columns(source, options, by), options, criteria)
    elif hasattr(source, "index") and hasattr(source, "columns"):
        values = source.to_dict("records")
        keys = _best(_indexes(source, options) + _columns(source, options, by), options, criteria)
    elif hasattr(source, "index") and hasattr(source, "items"):
        values, indexes = source.tolist(), _indexes(source, options)
        keys = indexes[0] if _is_written_out(source, indexes[0]) else _best(indexes, options)
    elif hasattr(source, "items"):
        values = [value for _, value in source.items()]
        keys = _best([_keys("keys", [key for key, _ in source.items()], options, True)], options)
    else:
        raise ThinkError(
            f"Scores come from a dict, Series, DataFrame or function, not {type(source).__name__}."
        )
    takers = Counter(at for rows in keys.rows for at in rows)
    found = [
        values[rows[0]] if len(rows) == 1 == takers[rows[0]] else _no_row(label, rows, keys)
        for (label, _, _), rows in zip(options, keys.rows, strict=True)
    ]
    return found, None if keys.is_index else keys.name


def _indexes(table: Any, options: Sequence[Option]) -> list[_Keys]:
    """Each level of a pandas index, and then all of them together."""
    index = table.index
    levels = [(name, index.get_level_values(at)) for at, name in enumerate(index.names)]
    if len(levels) > 1:
        levels.append((None, index))
    return [_keys("" if n is None else str(n), list(keys), options, True) for n, keys in levels]


def _columns(frame: Any, options: Sequence[Option], by: str) -> list[_Keys]:
    columns = frame.items() if hasattr(frame, "items") else frame.to_dict().items()
    return [_keys(str(n), keys.to_list(), options, False) for n, keys in columns if str(n) != by]


def _keys(name: str, values: Sequence[Any], options: Sequence[Option], is_index: bool) -> _Keys:
    spellings = [_spellings(*option) for option in options]
    places: dict[Hashable, list[int]] = {key: [] for keys in spellings for key in keys}
    for at, key in enumerate(map(_key, values)):
        if key in places:
            places[key].append(at)
    rows = [next((places[key] for key in keys if places[key]), []) for keys in spellings]
    return _Keys(name, values, rows, is_index)


def _key(value: Any) -> Hashable:
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        return " ".join(str(value).split()).casefold()
    if isinstance(value, Integral):
        return int(value)
    number = float(value)
    return number if number.is_integer() else float(f"{number:.14g}")  # 0.1 * 3 is 0.3


def _spellings(label: str, text: str, ref: str) -> list[Hashable]:
    """The keys that an option answers to, the surest first."""
    keys = [_key(text), _key(label), _key(ref)]
    digits = label.replace("\N{MINUS SIGN}", "-")
    digits = digits.replace(",", "") if _THOUSANDS.fullmatch(digits) else digits
    with suppress(ValueError, OverflowError):
        number = int(digits) if digits.lstrip("-+").isdigit() else float(digits)
        keys.append(_key(number))
        if number % 1:  # as a float32 column holds it
            keys.append(_key(struct.unpack("f", struct.pack("f", number))[0]))
    return keys


def _may_be_row_numbers(keys: _Keys) -> bool:
    """A filter or a sort leaves them in any order, and with gaps."""
    are_counts = (isinstance(v, Integral) and not isinstance(v, bool) for v in keys.values)
    return bool(_UNNAMED.fullmatch(keys.name)) and all(are_counts)


def _is_written_out(series: Any, index: _Keys) -> bool:
    """As `Series({2: a, 3: b})` is: no frame's column, and with just the options for its keys."""
    is_exact = index.found == len(index.rows) == len(index.values)
    return series.name is None and is_exact and set(index.values) != set(range(len(series)))


def _is_convincing(keys: _Keys) -> bool:
    """Any column of numbers may hold a label or two by chance."""
    matched = (keys.values[at] for rows in keys.rows for at in rows)
    has_text = any(isinstance(_key(value), str) for value in matched)
    return has_text or keys.found > (0 if keys.is_index else len(keys.rows) / 2)


def _best(every: list[_Keys], options: Sequence[Option], criteria: Sequence[str] = ()) -> _Keys:
    """What holds the most labels. In a tie an index comes first, and a grid's own column last."""

    def rank(keys: _Keys) -> tuple[int, bool, bool]:
        return keys.found, keys.is_index, keys.name not in criteria

    usable = [keys for keys in every if _is_convincing(keys) and not _may_be_row_numbers(keys)]
    if not usable:
        raise _no_keys([keys for keys in every if keys.found], options)
    best = max(usable, key=rank)
    if rival := next((k for k in usable if rank(k) == rank(best) and k.rows != best.rows), None):
        raise ThinkError(
            f"Both {quoted(best.name)} and {quoted(rival.name)} hold the labels, in different "
            "rows. Make the right one the index, with set_index, or drop the other."
        )
    return best


def _no_keys(matching: list[_Keys], options: Sequence[Option]) -> ThinkError:
    if column := next((keys for keys in matching if not _may_be_row_numbers(keys)), None):
        return ThinkError(
            f"The column {quoted(column.name)} holds only {column.found} of the {len(options)} "
            "labels, perhaps by chance. If it is the right one, make it the index, or give a dict."
        )
    if matching:
        return ThinkError(
            "The labels match only unnamed whole numbers, which may be row numbers. Keep the "
            "labels' column in the table; or, if these are the labels, name them, as with "
            "rename_axis('depth')."
        )
    labels = summary(", ".join(label for label, _, _ in options))
    return ThinkError(f"No key matches a proposal's label. Key the scores by: {labels}.")


def _no_row(label: str, rows: list[int], keys: _Keys) -> ThinkError:
    if len(rows) == 1:
        return ThinkError(f"the row {quoted(keys.values[rows[0]])} fits another option too")
    problem = f"{len(rows) or 'no'} rows are labelled {quoted(label)}"
    texts = [key for key in map(_key, keys.values[:1000]) if isinstance(key, str)]
    if not rows and (near := completion(label, texts) or nearest(label, texts)):
        problem += f"; the nearest is {quoted(near)}"
    return ThinkError(problem)

"""Reads a sight as the stored formats of release 0.1 hold it."""

from typing import Any


class AlsoPacked:
    """Has pydantic also read a sight that is a list of named numbers.

    There ["Forest", 0.97] is a score, ["Forest\\trecall", 0.97] a value in a grid, ["Forest\\t", 1]
    a verdict, and ["\\tlower is better\\nsize", 0] says where less is better.
    """

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_before_validator_function(_unpacked, handler(source))


def _unpacked(data: Any) -> Any:
    if not isinstance(data, list):
        return data
    numbers, verdicts, lower = [], [], None
    try:
        for name, value in data:
            label, tab, column = name.partition("\t")
            if tab and not label:
                named = filter(None, column.split("\n"))
                lower = sorted("" if each == "lower is better" else each for each in named)
            elif tab and not column:
                verdicts.append((label, {1: "supported", 0: "disputed", -1: "refuted"}[value]))
            else:
                numbers.append((label, column, value))
    except (TypeError, AttributeError, KeyError):
        raise ValueError("it must be a list of named numbers") from None
    return {"numbers": numbers, "verdicts": verdicts, "lower": lower if numbers else ()}

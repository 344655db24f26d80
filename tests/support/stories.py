"""Sessions that several tests share."""

LOAD = "%load_ext st_notebook"
STORY = [
    LOAD,
    "%%think\nWhy did checkout latency triple on Tuesday?",
    "%%think --delegate --name where\nWhere does the time go?\n"
    "- Network: cross-zone hops to the gateway\n"
    "- Database: a new query misses an index\n"
    "- Runtime: longer GC pauses",
    "%%think\nThe slow log shows 41 queries per request.",
    "%%think --branch gc --from where.runtime\n"
    "What if it is GC after all? Pauses are flat at 8 ms, so no.",
    "%%think --merge main gc\nGC is ruled out; the query count is the cause.",
    "%%think --done sufficient --confidence 0.9\nEager-load the line items.",
    "%think export latency.json",
]
STORY_PARENTS = {"1": [], "2": ["1"], "3": ["2b"], "4": ["2c"], "5": ["3", "4"], "6": ["5"]}

AWKWARD = [
    'it\'s "quoted" and \'\'\'tripled\'\'\' and """again"""',
    r"C:\new\table \N \l \\ and a last one" + " \\",
    "<script>alert(1)</script> <img src=x onerror=alert(1)> <b>&amp;</b> ]]> -->",
    "$5 and $x$ and $HOME and {x} and {{y}} and %s",
    ">>> 1 + 1\n... 2\nIn [1]: x",
    "为什么结账延迟在周二增加了两倍",
    "لماذا تضاعف زمن الاستجابة",
    "👩‍👩‍👧 🇳🇱 e\u0301",
    'a:b -> c [label="x"]; } | #; `',
    "```python\nx = 1\n```\nIs this the end?",
]


def parents(records):
    return {row["ref"]: row["parents"] for row in records if row["kind"] == "thought"}


def shape(records):
    keys = ("ref", "text", "parents", "layer", "branch", "mode", "revises", "state", "score")
    return [tuple(str(row[key]) for key in keys) for row in records]

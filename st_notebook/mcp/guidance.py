"""How to think with the tool. Each line that is a JSON object is a call, and the tests make it."""

from typing import NamedTuple

INSTRUCTIONS = """\
sequentialthinking keeps your reasoning as a tree that a person can watch and steer. Use it for \
problems with more than one plausible answer, and before any choice that is hard to undo: it can \
put that choice to the person.

Your first idea is one option among several. Before committing, list three to five that really \
differ, pick one, and do the same a layer down. When you catch yourself writing "wait", \
"alternatively" or "what if", that step is a branch. Delegate choices that are costly to reverse. \
Stop once the answer suffices.

{"thought": "Reports time out. Where should the fix go?", "continuationMode": "explore", \
"proposals": ["Query: add an index", "Cache: keep results for an hour", "Queue: build offline"]}
{"thought": "The plan shows a full scan, so the index comes first.", "selectProposal": "1a"}
{"thought": "What if the index slows the import? It adds 2%.", "continuationMode": "branch", \
"branchId": "writes", "branchFromThought": 2}
{"thought": "Reads gain far more than writes lose.", "continuationMode": "merge"}
{"thought": "Add the index.", "continuationMode": "done", "confidence": 0.9}

A delegation's reply has a decision. picked: go on from the pick, which you can't override. \
pending: call await_decision. unattended: choose with selectProposal.
feedback comes from the person, once; act on it. warnings and hints say how to mend your next call.
Send back the sessionId with each later call on the same task.
"""

_WIDE = """\
Work on this with the sequentialthinking tool, going wide before deep.

1. Say what the problem is and what would count as solving it.
2. Explore three to five approaches. Make them differ in kind, and include one that you doubt. \
A line each is enough: a label, a colon, and the trade-off.
3. If the choice is architectural or hard to undo, delegate it. While the decision is pending, \
call await_decision. If it is unattended, or the choice is minor, pick with selectProposal and say \
why.
4. Explore again under the pick, one layer down.
5. Test a doubt on a branch of its own, and merge to compare. Revise what proves wrong.
6. Finish as soon as more thought would not change the answer. State your confidence, and use \
doneReason "blocked" if you lack something that you need.

For example:

{"thought": "Uploads fail above 2 GB. Solved means 20 GB files survive a dropped connection.", \
"continuationMode": "continue"}
{"thought": "Which design?", "continuationMode": "delegate", "proposals": ["Chunks: resumable, \
but we keep state", "Direct: signed URLs to storage, but less control", "Limit: raise the \
proxy's cap, but no resume"]}
{"thought": "Nobody picked. Direct needs no state of ours. How do we check the files?", \
"selectProposal": "2b", "continuationMode": "explore", "proposals": ["Hook: scan on arrival", \
"Lazy: scan on first read", "Client: trust a checksum"]}
{"thought": "Scanning on arrival keeps bad files from ever being served.", "selectProposal": "3a"}
{"thought": "Use signed multipart URLs, and scan on arrival.", "continuationMode": "done", \
"doneReason": "sufficient", "confidence": 0.85}
"""

_STRICT = """\
Work on this with the sequentialthinking tool, keeping a record that can be audited.

- Make one call for each step of reasoning, and reason nowhere else.
- Send thought, thoughtNumber, totalThoughts and nextThoughtNeeded every time.
- Number the calls 1, 2, 3 with no gap or repeat, whichever branch they are on. Raise \
totalThoughts whenever the number would pass it.
- On a branch, every call carries the same branchId and branchFromThought.
- A correction carries isRevision and revisesThought. It is never also a branch.
- Only the last call, which draws the findings together, has nextThoughtNeeded false. Then answer.

For example:

{"thought": "The nightly job ran twice. Find out why.", "thoughtNumber": 1, "totalThoughts": 4, \
"nextThoughtNeeded": true}
{"thought": "Two schedulers may be running.", "thoughtNumber": 2, "totalThoughts": 4, \
"nextThoughtNeeded": true}
{"thought": "Or the clocks went back, and 01:30 came twice. They did.", "thoughtNumber": 3, \
"totalThoughts": 4, "nextThoughtNeeded": true, "branchFromThought": 1, "branchId": "clock"}
{"thought": "There is only one scheduler.", "thoughtNumber": 4, "totalThoughts": 5, \
"nextThoughtNeeded": true, "isRevision": true, "revisesThought": 2}
{"thought": "The clock change did it. Schedule in UTC.", "thoughtNumber": 5, "totalThoughts": 5, \
"nextThoughtNeeded": false}
"""


class Guide(NamedTuple):
    description: str
    text: str


PROMPTS = {
    "wide-exploration": Guide("Compare options at each layer, and delegate big choices", _WIDE),
    "strict-workflow": Guide("Numbered steps that keep every rule of strict mode", _STRICT),
}

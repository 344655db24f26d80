"""Search over any states, recorded as an ordinary session.

A strategy only says what to expand next. It is a generator, as `protocol.py` describes, and each
has a file of its own. `space.py` does the expanding, within the budget; `workers.py` spreads it
over an executor; `recorder.py` writes what was found into a session; and `found.py` is what people
call.
"""

from .beam import beam
from .best_first import best_first
from .dfs import dfs
from .mcts import mcts
from .protocol import Strategy

STRATEGIES: dict[str, Strategy] = {"beam": beam, "dfs": dfs, "best-first": best_first, "mcts": mcts}

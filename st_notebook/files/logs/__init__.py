"""A small reader for each format. To add one, write a `Reader` and list it here."""

from .claude import ClaudeCode, ClaudeDesktop, ClaudeHooks
from .others import ChatMessages, PlainCalls, SessionJson, Trae
from .reader import Reader
from .terminals import Codex, Gemini, OpenCode
from .tree_of_thoughts import TreeOfThoughts

READERS: tuple[type[Reader], ...] = (
    SessionJson,
    ClaudeHooks,
    ClaudeCode,
    ClaudeDesktop,
    Trae,
    OpenCode,
    Codex,
    Gemini,
    ChatMessages,
    TreeOfThoughts,
    PlainCalls,
)

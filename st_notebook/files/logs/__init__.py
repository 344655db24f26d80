"""A small reader for each format. To add one, write a `Reader` and list it here."""

from .claude import ClaudeCode, ClaudeDesktop, ClaudeHooks
from .others import OpenAIMessages, OpenCode, PlainCalls, SessionJson, Trae
from .reader import Reader
from .tree_of_thoughts import TreeOfThoughts

READERS: tuple[type[Reader], ...] = (
    SessionJson,
    ClaudeHooks,
    ClaudeCode,
    ClaudeDesktop,
    Trae,
    OpenCode,
    OpenAIMessages,
    TreeOfThoughts,
    PlainCalls,
)

"""Python, highlighted. The colours are inline, so it looks the same wherever it is put."""

from html import escape

_LONGEST = 20_000  # characters. Anything longer stays plain
_COLOURS = {  # by the start of a token's kind: in the light theme, then the dark
    "Token.Keyword": ("#7b35c1", "#c9a2fa"),
    "Token.Operator.Word": ("#7b35c1", "#c9a2fa"),
    "Token.Literal.String": ("#1c7040", "#7fd6a0"),
    "Token.Literal.Number": ("#a14a00", "#f5b378"),
    "Token.Name.Builtin": ("#215ab3", "#8cb9fb"),
    "Token.Name.Function": ("#215ab3", "#8cb9fb"),
    "Token.Comment": ("#5f6b7d", "#9aa5b6"),
}


def highlighted(code: str) -> str:
    from pygments.lexers.python import PythonLexer

    if len(code) > _LONGEST:
        return escape(code)
    parts = []
    for _, kind, text in PythonLexer().get_tokens_unprocessed(code):
        pair = next((its for start, its in _COLOURS.items() if str(kind).startswith(start)), None)
        style = pair and f"color:light-dark({pair[0]},{pair[1]})"
        parts.append(f'<span style="{style}">{escape(text)}</span>' if style else escape(text))
    return "".join(parts)

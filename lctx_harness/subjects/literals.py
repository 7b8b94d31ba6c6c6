"""Between a pattern and the plain text that a tool with no patterns takes."""

import re

_SPECIAL = r"\\.+*?()|\[\]{}^$"
_PLAIN = re.compile(rf"(?:[^{_SPECIAL}]|\\[^\w<>])+")


def literal_of(pattern: str) -> str | None:
    """The one text that a pattern matches, where that is plain to see."""
    return re.sub(r"\\(.)", r"\1", pattern) if _PLAIN.fullmatch(pattern) else None


def pattern_of(text: str) -> str:
    """Escapes no more than every dialect needs: some refuse an escaped blank."""
    return re.sub(f"[{_SPECIAL}]", r"\\\g<0>", text)

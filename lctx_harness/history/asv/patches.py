"""The one way to change asv where it has no plugin point. A target that is gone stops the run."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from asv import util


def unknown_asv(lacking: str) -> Exception:
    error: Exception = util.UserError(f"This asv lacks {lacking}. Install asv 0.6.6.")
    return error


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Send calls of a class's or module's function to `wrapper`, with the original first."""
    original = getattr(owner, name, None)
    if not callable(original):
        raise unknown_asv(f"{owner.__name__}.{name}")
    setattr(owner, name, lambda *args, **options: wrapper(original, *args, **options))


@contextmanager
def wrapped(owner: Any, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    before = inspect.getattr_static(owner, name, None)
    wrap(owner, name, wrapper)
    try:
        yield
    finally:
        setattr(owner, name, before)


def edit(file: Path, old: str, new: str) -> None:
    """Replace a text that one of asv's pages holds exactly once."""
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    if text.count(old) != 1:
        raise unknown_asv(f"one place in {file.name} that reads {old!r}")
    file.write_text(text.replace(old, new), encoding="utf-8")

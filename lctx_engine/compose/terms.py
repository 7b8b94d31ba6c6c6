"""Turns code and questions into the terms that ranking compares.

`parseHTTPHeaders` gives the stems `pars`, `http` and `header`, and the compound
`parsehttpheaders`, which it shares with `parse_http_headers` and "parse HTTP headers".
"""

import re
import zlib
from collections.abc import Collection
from enum import IntEnum
from functools import lru_cache
from itertools import compress

import numpy as np
import Stemmer
from numpy.typing import NDArray

# Longer runs of letters are hashes or encoded data, which nobody asks for.
LONGEST_WORD = 80

_IN_WORDS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else ord(" ")
    for byte in range(256)
)
_IN_CALLS = _IN_WORDS[: ord("(")] + b"(" + _IN_WORDS[ord("(") + 1 :]
_PART = re.compile(r"[A-Z]+s?(?![a-z])\d*|[A-Z]?[^\W_A-Z\d]+\d*|\d+")
_PART_OR_END = re.compile(rf"\n|{_PART.pattern}")
_STEMMER = Stemmer.Stemmer("english", 0)


class Field(IntEnum):
    """Where in a file a term stands."""

    TEXT = 0
    NAME = 1  # in the name of a definition
    TITLE = 2  # in the file's name
    FOLDER = 3
    EXACT_NAME = 4  # the whole name of a definition, letter for letter
    MENTION = 5  # any word in code, letter for letter, with the `(` that makes it a call


def words(text: bytes) -> list[bytes]:
    """Identifiers and plain words, in order. Five times faster than a regular expression."""
    return text.translate(_IN_WORDS).split()


def core_of(name: bytes) -> bytes:
    """A name as the index knows it: without the marks in `$get`, `#get`, `~Pump` or `empty?`."""
    return max(words(name), key=len, default=b"")


def words_and_calls(text: bytes) -> list[bytes]:
    """Like `words`, but a word that a `(` follows keeps it."""
    return text.translate(_IN_CALLS).replace(b"(", b"( ").replace(b" (", b"").split()


def parts(word: bytes) -> list[str]:
    """The lower-case pieces of one identifier."""
    if len(word) > LONGEST_WORD:
        return []
    return [part.lower() for part in _PART.findall(word.decode(errors="replace"))]


def stem(part: str) -> str:
    return str(_STEMMER.stemWord(part))


def term_keys(many: Collection[bytes]) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """The keys of each word's pieces and compound, word after word, and how many each word has.

    All words are split in one pass, which takes half the time of calling `parts` on each.
    """
    lines = b"".join((word if len(word) <= LONGEST_WORD else b"") + b"\n" for word in many)
    spaced = " ".join(_PART_OR_END.findall(lines.decode(errors="replace"))).lower()
    pieces = spaced.split(" ") if spaced else []
    keys = np.fromiter(map(_stem_key, pieces), np.uint64, len(pieces))
    # The end of each word gives up its place to the compound, or is dropped where there is none.
    ends = np.flatnonzero(keys == _stem_key("\n"))
    widths = np.diff(ends, prepend=-1) - 1
    is_compound = widths > 1
    compounds = compress(spaced.replace(" ", "").split("\n"), is_compound.tolist())
    keys[ends[is_compound]] = [zlib.crc32(s.encode()) for s in _STEMMER.stemWords(list(compounds))]
    return np.delete(keys, ends[~is_compound]), widths + is_compound


@lru_cache(maxsize=1 << 16)
def _stem_key(part: str) -> int:
    # No hash is this large, so no piece can pass for the end of a word.
    return 1 << 32 if part == "\n" else key(stem(part))


def key(term: str | bytes, field: Field = Field.TEXT) -> int:
    """A term as the index stores it. A hash needs no vocabulary, which would only ever grow."""
    return zlib.crc32(term.encode() if isinstance(term, str) else term) ^ field

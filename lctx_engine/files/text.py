"""A file's searchable text.

Text is bytes as ripgrep sees them: no byte-order mark, UTF-16 turned into UTF-8, other invalid
UTF-8 kept. On top of that CRLF becomes LF, and every line ends with LF.
"""

import errno
import os

BUFFER_BYTES = 64 * 1024
MAX_FILE_BYTES = 1 << 30
MAX_HIT_BYTES = 400
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
# A file may turn into a link or a pipe between being listed and being opened.
_OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def read_text(path: str) -> bytes | None:
    """The file's text, or None for a binary file. Raises OSError."""
    descriptor = os.open(path, _OPEN_FLAGS)
    try:
        data = os.read(descriptor, BUFFER_BYTES)
        if len(data) == BUFFER_BYTES and (0 not in data or data.startswith(_UTF16_MARKS)):
            if os.fstat(descriptor).st_size > MAX_FILE_BYTES:
                raise OSError(errno.EFBIG, "it is over the limit of 1 GiB")
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                file.seek(0)
                data = file.readall()
    finally:
        os.close(descriptor)
    if not data:
        return data
    peeked = data[:3]  # ripgrep looks for a byte order mark first, and that read is a buffer too
    if data[0] >= 0xEF:
        if data.startswith(_UTF16_MARKS):
            peeked = b""
            data = data.decode("utf-16", "replace").encode()
        data = data.removeprefix(b"\xef\xbb\xbf")
    if 0 in data:
        data = _before_binary(data, peeked)
        if not data:
            return None
    if 13 in data:
        data = data.replace(b"\r\n", b"\n")
    return data if not data or data[-1] == 10 else data + b"\n"


def _before_binary(data: bytes, peeked: bytes) -> bytes:
    """The whole lines in the buffers before the first that holds a NUL, where ripgrep stops."""
    first_nul, capacity = data.index(0), BUFFER_BYTES
    searched = 0 if 0 in peeked else peeked.rfind(b"\n") + 1
    while searched + capacity <= first_nul:
        last_newline = data.rfind(b"\n", searched, searched + capacity)
        if last_newline < 0:
            capacity *= 3
        else:
            searched = last_newline + 1
    return data[:searched]


def shown_line(text: bytes, start: int, match: int, end: int) -> str:
    """The line from `start` to `end`, clipped around `match` if it is very long."""
    if end - start <= MAX_HIT_BYTES:
        return text[start:end].decode(errors="replace")
    left = max(start, min(match - MAX_HIT_BYTES // 4, end - MAX_HIT_BYTES))
    right = left + MAX_HIT_BYTES
    shown = text[left:right].decode(errors="replace")
    if left > start:
        shown = "…" + shown.lstrip("\ufffd")
    if right < end:
        shown = shown.rstrip("\ufffd") + "…"
    return shown

"""Before Python 3.11.5, `(?:ab?c)*+` matches "a" (CPython's gh-106052). `(?>ab?c)*+` is right."""

import re
from pathlib import Path

import lctx_engine
import lctx_harness

TOKEN = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])+\]|\(\?>|\(|\)(?:[*+?]\+)?")


def repeats_a_plain_group_possessively(line):
    opened = []
    for token in TOKEN.findall(line):
        if token.startswith("("):
            opened.append(token)
        elif token.startswith(")"):
            opener = opened.pop() if opened else None
            if token != ")" and opener != "(?>":
                return True
    return False


def test_a_group_that_is_repeated_possessively_is_atomic():
    assert repeats_a_plain_group_possessively(r"(?>a(?:[(]b?c)*+)")
    assert not repeats_a_plain_group_possessively(r"(?>a(?:\(b)?c)*+")
    unsafe = [
        f"{path.name}: {line.strip()}"
        for package in (lctx_engine, lctx_harness)
        for path in Path(package.__file__).parent.rglob("*.py")
        for line in path.read_text(encoding="utf-8").splitlines()
        if repeats_a_plain_group_possessively(line)
    ]
    assert unsafe == []

"""ripgrep as the reference, and generated trees and patterns to compare on."""

import os
import subprocess
from functools import cache

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from programs import need

from lctx_engine import Engine
from lctx_engine.search import grams, index, segment

FLAGS = "--crlf --hidden --no-require-git --no-ignore-parent --no-ignore-global --no-config"
EVERY_HIT = 10**9


def examples(count):
    """Seeded settings. ENGINE_FUZZ=N runs N times as many examples, unseeded."""
    factor = int(os.environ.get("ENGINE_FUZZ", "0"))
    return settings(
        max_examples=count * (factor or 1),
        derandomize=not factor,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


@cache
def _ripgrep():
    return need("rg")


def ripgrep(root, pattern, *options):
    """The (path, line) of each hit in path order, or None if ripgrep refuses the pattern."""
    command = [_ripgrep(), *FLAGS.split(), *options, "-g", "!.git", "--sort=path", "-n0H"]
    done = subprocess.run(
        [*command, "--no-heading", "-e", pattern, "."], cwd=root, capture_output=True
    )
    if done.returncode == 2 and not done.stdout and b"glob" not in done.stderr:
        return None
    hits, rest = [], done.stdout
    while b"\0" in rest:
        path, rest = rest.split(b"\0", 1)
        line, rest = rest.split(b"\n", 1)
        if b"stopped searching binary file" in path:
            path = path.split(b")", 1)[1].lstrip(b"\r\n")
        hits.append((os.fsdecode(path)[2:], int(line.split(b":")[0])))
    return hits


def places(engine, pattern, **options):
    result = engine.search(pattern, max_results=EVERY_HIT, **options)
    return [(hit.path, hit.line) for hit in result.hits]


def ready(root):
    engine = Engine(root)
    engine.wait_ready()
    return engine


def shrink_index(monkeypatch):
    """Make a few lines of text fill many blocks and segments, and a few edits rebuild them."""
    monkeypatch.setattr(segment, "BLOCK_BYTES", 1)
    monkeypatch.setattr(segment, "_LONG_BLOCK_BYTES", 12)
    monkeypatch.setattr(index, "SEGMENT_BYTES", 60)
    monkeypatch.setattr(index, "MAX_RECENT_FILES", 2)
    monkeypatch.setattr(grams, "SATURATED_BYTES", 100)


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


WORDS = [
    "foo",
    "Foo",
    "bar",
    "ask",
    "ASK",
    "aſK",
    "οδός",
    "ΟΔΌΣ",
    "é",
    "ß",
    "日本",
    "42",
    "٣",
    "_",
    "id",
]
_PIECES = [*WORDS, " ", " ", "\t", "\u00a0", "(", ".", "-", "—", "\x0c", "\n", "\n", "\r\n", "\r"]
_ATOMS = [
    *WORDS,
    *[
        r".",
        r"\w",
        r"\W",
        r"\d",
        r"\D",
        r"\s",
        r"\S",
        r"\(",
        r"\.",
        r"[a-f]",
        r"[^a-f]",
        r"[ks]",
        r"[^\w\s]",
        r"[[:upper:]]",
        r"[α-ω]",
        r"\pL",
        r"\p{Greek}",
    ],
    *[
        r"[\w&&[^o]]",
        r"[a-z--o]",
        r"\x{e9}",
        r"(?i:ask)",
        r"(?-i:Foo)",
        r"(?-u:\w)",
        r"fo",
        r"oo",
        r"ba",
    ],
    " ",
]
_ATOMS += [r"\bid\b", r"\bfoo\b", r"id\d", "oo[0-9]+", r"\d{2}", "sk"]
_LOOKS = [r"^", r"$", r"\b", r"\b", r"\<", r"\>"]


@st.composite
def contents(draw):
    text = "".join(draw(st.lists(st.sampled_from(_PIECES), max_size=30)))
    encoding = draw(st.sampled_from(["utf-8"] * 5 + ["utf-8-sig", "utf-16", "latin-1", "ascii"]))
    binary = draw(st.integers(0, 15)) == 15
    place = draw(st.integers(0, len(text)))
    return (text[:place] + "\0" * binary + text[place:]).encode(encoding, "ignore")


def _grow(inner):
    return st.one_of(
        st.lists(inner | st.sampled_from(_LOOKS), min_size=2, max_size=4).map("".join),
        st.lists(inner, min_size=2, max_size=3).map(lambda parts: f"({'|'.join(parts)})"),
        st.builds(
            "(?:{}){}".format, inner, st.sampled_from(["*", "+", "?", "{2}", "{0,2}", "{1,}", "+?"])
        ),
    )


patterns = st.builds(
    "{}{}".format,
    st.sampled_from(["", "", "(?i)"]),
    st.recursive(st.sampled_from(_ATOMS), _grow, max_leaves=6),
)
folders = st.lists(st.sampled_from(["a", "b", "a.b", "é"]), max_size=3).map(
    lambda names: "".join(f"{name}/" for name in names)
)
paths = st.builds(
    "{}{}".format, folders, st.sampled_from(["x.py", "y.rs", ".z", "a b", "a-", "n\n:1 ", "\udcff"])
)
globs = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(
        st.sampled_from(
            [
                "a",
                "b",
                "é",
                "*",
                "**",
                "*.py",
                "?.rs",
                "[xy].*",
                "[!a]",
                "{a,b}",
                "*.{py,rs}",
                "a*",
                ".z",
                "a\\",
                "b",
            ]
        ),
        min_size=1,
        max_size=3,
    ).map("/".join),
    st.sampled_from(["", "", "/", " "]),
)
ignore_paths = st.builds(
    "{}{}".format,
    folders,
    st.sampled_from([".gitignore", ".gitignore", ".ignore", ".rgignore", ".git/info/exclude"]),
)
ignore_contents = st.lists(globs, max_size=4).map("\n".join)

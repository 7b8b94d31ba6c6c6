"""What a file's path says about it: its title, and whether it is the product's own source."""

import re
from enum import IntEnum

from lctx_engine.syntax.languages import language_of


class Role(IntEnum):
    SOURCE = 0
    TEST = 1
    ASIDE = 2  # code that is not the product: examples, vendored and generated files
    PROSE = 3  # and data


_TEST = re.compile(
    r"(?:^|/)(?:_*tests?_*|spec|fixtures?|__mocks__|testdata|\w+_tests)/"
    r"|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py)$|(?:[._-](?:tests?|spec)|[a-z]Tests?)\.\w+$"
)
_ASIDE = re.compile(
    r"(?:^|/)(?:examples?|samples|bench(?:es|marks?)?|docs?|vendor(?:ed)?|third_party|node_modules"
    r"|dist|locales?)/|\.(?:min\.js|d\.ts|pyi|pb\.go)$"
)
# The languages' own names for "the module that this folder is".
_ENTRY_POINTS = frozenset({"__init__", "index", "mod", "lib"})


def role_of(path: str) -> Role:
    if language_of(path) is None:
        return Role.PROSE
    if _TEST.search(path):
        return Role.TEST
    return Role.ASIDE if _ASIDE.search(path) else Role.SOURCE


def folder_and_title(path: str) -> tuple[str, str]:
    """`core/cache.rs` and `core/cache/mod.rs` are both titled `cache`, in the folder `core`."""
    folder, _, name = path.rpartition("/")
    title = name.rpartition(".")[0] or name
    if title in _ENTRY_POINTS and folder:
        folder, _, title = folder.rpartition("/")
    return folder, title

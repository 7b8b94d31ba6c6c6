"""Which text a file must hold for a pattern to match in it."""

from dataclasses import dataclass

from lctx_engine.pattern.charset import ASCII_TWINS, CharSet
from lctx_engine.pattern.syntax import Concat, Either, Look, Node, Repeat, Text

MIN_LITERAL = 3
MAX_VARIANTS = 16
MAX_CLASS = 4
_TWINS = [(twin.encode(), letter.encode()) for letter, twin in ASCII_TWINS.items()]


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Plan", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Plan", ...]


# A condition on folded text; a literal stands for "holds these bytes". A plan that passes text
# without a match wastes time. One that fails text with a match loses a hit, which is never
# allowed: in doubt, plan EVERYTHING.
Plan = bytes | AllOf | AnyOf
EVERYTHING = AllOf(())

# Every folded string that a node can match, or None where there are too many.
Variants = set[bytes] | None


def fold(text: bytes) -> bytes:
    """Remove the case of ASCII letters. Other letters keep theirs, and plans list each form."""
    if not text.isascii():
        for twin, letter in _TWINS:
            text = text.replace(twin, letter)
    return text.lower()


def plan_for(node: Node) -> Plan:
    return _required(*_analyse(node))


def _analyse(node: Node) -> tuple[Variants, Plan]:
    """A node's variants, or failing those, what its matches must hold."""
    if isinstance(node, Text):
        return {fold(node.text.encode())}, EVERYTHING
    if isinstance(node, Look):
        return {b""}, EVERYTHING
    if isinstance(node, CharSet):
        return _members(node), EVERYTHING
    if isinstance(node, Repeat):
        variants, plan = _analyse(node.item)
        if node.most == 1 and variants is not None:
            return variants if node.least else variants | {b""}, EVERYTHING
        return None, _required(variants, plan) if node.least else EVERYTHING
    return _sequence(node) if isinstance(node, Concat) else _choice(node)


def _members(chars: CharSet) -> Variants:
    if callable(chars.wide):
        return None
    if chars.ascii.bit_count() + sum(high - low + 1 for low, high in chars.wide) > MAX_CLASS:
        return None
    wide = [code for low, high in chars.wide for code in range(low, high + 1)]
    return {fold(chr(code).encode()) for code in chars.ascii_codes() + wide}


def _sequence(node: Concat) -> tuple[Variants, Plan]:
    finished: list[Plan] = []
    run = {b""}
    for item in node.items:
        variants, plan = _analyse(item)
        if variants is not None and len(run) * len(variants) <= MAX_VARIANTS:
            run = {head + tail for head in run for tail in variants}
        else:
            finished += [_required(run, EVERYTHING), plan]
            run = {b""} if variants is None else variants
    if not finished:
        return run, EVERYTHING
    finished.append(_required(run, EVERYTHING))
    parts = tuple(plan for plan in dict.fromkeys(finished) if plan != EVERYTHING)
    return None, parts[0] if len(parts) == 1 else AllOf(parts)


def _choice(node: Either) -> tuple[Variants, Plan]:
    branches = [_analyse(item) for item in node.items]
    known = [variants for variants, _ in branches if variants is not None]
    if len(known) == len(branches) and sum(map(len, known)) <= MAX_VARIANTS:
        return set().union(*known), EVERYTHING
    return None, _any_of([_required(*branch) for branch in branches])


def _required(variants: Variants, plan: Plan) -> Plan:
    if variants is None:
        return plan
    return _any_of([text if len(text) >= MIN_LITERAL else EVERYTHING for text in sorted(variants)])


def _any_of(plans: list[Plan]) -> Plan:
    if EVERYTHING in plans:
        return EVERYTHING
    return plans[0] if len(plans) == 1 else AnyOf(tuple(plans))

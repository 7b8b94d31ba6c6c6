"""What a block of text must hold for a pattern to match in it."""

import re
from dataclasses import dataclass

from lctx_engine.pattern.charset import CharSet
from lctx_engine.pattern.syntax import DIGIT, Concat, Either, Look, Node, Repeat, Text

MIN_LITERAL = 4
MAX_VARIANTS = 16
MAX_CLASS = 4
_SHORT_WORD = re.compile(rb"\w{2,3}").fullmatch


@dataclass(frozen=True, slots=True)
class ShortWord:
    """These two or three ASCII word characters have no other on either side."""

    word: bytes


@dataclass(frozen=True, slots=True)
class BeforeDigit:
    """A digit follows these two ASCII characters, of which the second is a letter."""

    pair: bytes


@dataclass(frozen=True, slots=True)
class OrTwin:
    """The plan holds, or the text has one of `charset.ASCII_TWINS`."""

    plan: "Plan"


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Plan", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Plan", ...]


# A condition on text with its ASCII letters made small; a literal stands for "holds these bytes".
# A plan that passes text without a match wastes time. One that fails text with a match loses a
# hit, which is never allowed: in doubt, plan EVERYTHING. `plan_for` leaves out the twins, so
# its plan needs `OrTwin` around it.
Plan = bytes | ShortWord | BeforeDigit | OrTwin | AllOf | AnyOf
EVERYTHING = AllOf(())

# Every string that a node can match, or None where there are too many.
Variants = set[bytes] | None


def plan_for(node: Node) -> Plan:
    return _required(*_analyse(node))


def _analyse(node: Node) -> tuple[Variants, Plan]:
    """A node's variants, if they are few, and what else its matches must hold."""
    if isinstance(node, Text):
        return {node.text.encode().lower()}, EVERYTHING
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
    return {chr(code).encode().lower() for code in chars.ascii_codes() + wide}


def _sequence(node: Concat) -> tuple[Variants, Plan]:
    needs: list[Plan] = []
    run, whole = {b""}, True
    for item in node.items:
        variants, plan = _analyse(item)
        needs.append(plan)
        if variants is not None and len(run) * len(variants) <= MAX_VARIANTS:
            run = {head + tail for head in run for tail in variants}
        else:
            needs.append(_required(run, EVERYTHING))
            run, whole = {b""} if variants is None else variants, False
    needs += _marks(node.items)
    if whole:
        return run, _all_of(needs)
    return None, _all_of([*needs, _required(run, EVERYTHING)])


def _choice(node: Either) -> tuple[Variants, Plan]:
    branches = [_analyse(item) for item in node.items]
    known = [variants for variants, plan in branches if variants and plan is EVERYTHING]
    if len(known) == len(branches) and sum(map(len, known)) <= MAX_VARIANTS:
        return set().union(*known), EVERYTHING
    return None, _any_of([_required(*branch) for branch in branches])


def _marks(items: list[Node]) -> list[Plan]:
    marks: list[Plan] = []
    for before, item, after in zip([None, *items], items, items[1:], strict=False):
        if not isinstance(item, Text) or len(item.text) < 2 or not item.text.isascii():
            continue
        text = item.text.encode().lower()
        if _side(before) == 1 and _side(after) == -1 and _SHORT_WORD(text):
            marks.append(ShortWord(text))
        elif _starts_with_digit(after) and text[-1:].isalpha():
            marks.append(BeforeDigit(text[-2:]))
    return marks


def _side(node: Node | None) -> int:
    return node.word_side if isinstance(node, Look) else 0


def _starts_with_digit(node: Node) -> bool:
    if isinstance(node, Repeat):
        return node.least > 0 and _starts_with_digit(node.item)
    if not isinstance(node, CharSet):
        return False
    return not node.ascii & ~DIGIT.ascii and node.wide in ((), DIGIT.wide)


def _required(variants: Variants, plan: Plan) -> Plan:
    if variants is None or any(len(text) < MIN_LITERAL for text in variants):
        return plan
    return _all_of([_any_of([*sorted(variants)]), plan])


def _all_of(plans: list[Plan]) -> Plan:
    parts = [plan for plan in plans if plan is not EVERYTHING]
    return AllOf(tuple(parts)) if len(parts) > 1 else parts[0] if parts else EVERYTHING


def _any_of(plans: list[Plan]) -> Plan:
    if any(plan is EVERYTHING for plan in plans):
        return EVERYTHING
    return plans[0] if len(plans) == 1 else AnyOf(tuple(plans))

import pytest

from lctx_engine.pattern.charset import DIGIT_LEAD_BYTES
from lctx_engine.pattern.plan import AllOf, BeforeDigit, ShortWord, plan_for
from lctx_engine.pattern.syntax import DIGIT, parse


def shown(plan):
    if isinstance(plan, bytes):
        return plan.decode()
    if isinstance(plan, ShortWord):
        return f"word {plan.word.decode()}"
    if isinstance(plan, BeforeDigit):
        return f"{plan.pair.decode()} digit"
    joint = " & " if isinstance(plan, AllOf) else " | "
    return f"({joint.join(map(shown, plan.parts))})"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("Handler", "handler"),
        ("(?i)tasks", "tasks"),
        (r"\bopened\b", "opened"),
        (r"\bid\b", "word id"),
        (r"^id\b", "()"),
        (r"\bMap\b", "word map"),
        (r"\ba-b\b", "()"),
        (r"^id[0-9]+", "id digit"),
        (r"v\dx", "()"),
        ("read|write", "(read | write)"),
        ("colou?r", "(color | colour)"),
        ("gr[ae]ys", "(grays | greys)"),
        (r"parse\w*args", "(parse & args)"),
        ("(abcd)+", "abcd"),
        ("(abcd)*", "()"),
        ("(abc){0,2}defgh", "defgh"),
        (r"abc.|\d", "()"),
        ("(?i)abς", "(abΣ | abς | abσ)"),
    ],
)
def test_plan(pattern, expected):
    assert shown(plan_for(parse(pattern).tree)) == expected


def test_every_digit_starts_with_a_listed_byte():
    digits = [chr(code) for low, high in DIGIT.wide_ranges() for code in range(low, high + 1)]
    assert {digit.encode()[0] for digit in digits} == set(DIGIT_LEAD_BYTES)

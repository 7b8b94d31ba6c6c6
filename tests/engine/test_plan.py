import pytest

from lctx_engine.pattern.plan import AllOf, plan_for
from lctx_engine.pattern.syntax import parse


def shown(plan):
    if isinstance(plan, bytes):
        return plan.decode()
    joint = " & " if isinstance(plan, AllOf) else " | "
    return f"({joint.join(map(shown, plan.parts))})"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("Handler", "handler"),
        ("(?i)tasks", "tasks"),
        (r"\bopen\b", "open"),
        ("read|write", "(read | write)"),
        ("colou?r", "(color | colour)"),
        ("gr[ae]y", "(gray | grey)"),
        (r"parse\w*args", "(parse & args)"),
        ("(abc)+", "abc"),
        ("(abc)*", "()"),
        ("(abc){0,2}def", "def"),
        (r"abc.|\d", "()"),
        ("(?i)aς", "(aΣ | aς | aσ)"),
    ],
)
def test_plan(pattern, expected):
    assert shown(plan_for(parse(pattern).tree)) == expected

"""What a task's words are in the code picks the reply, whatever its English."""

import threading

import pytest

from lctx_engine.compose import term_index
from lctx_engine.mcp import tools

SHOP = {
    "web.py": "def place_order(cart):\n    settle(cart)\n",
    "pay.py": "def settle(cart):\n    charge_card(cart.total)\ndef unit():\n    place_order(1)\n",
    "bank.js": (
        "/**\n * Takes money from an account, unless that was frozen.\n */\n\n"
        "function charge_card(amount) {\n  return amount;\n}\n"
        "// Never takes money from an account.\nfunction audit() {}\n"
    ),
}
BODY = "bank.js\n[charge_card 5-7]\n5:function charge_card(amount) {\n6:  return amount;\n7:}"


@pytest.mark.parametrize(
    "task",
    [
        "charge_card",
        "was macht charge_card?",
        "My boss reckons charge_card is dodgy, mind having a look.",
        "Draft a unit test for `charge_card`",
        "¿Qué hace charge_card()?",
        "the function that charges a card",
    ],
)
def test_one_name_gives_its_body(project, task):
    assert project(SHOP).call("compose", task=task) == BODY


@pytest.mark.parametrize(
    "task",
    [
        "place_order charge_card",
        "Why would charge_card fire when I only clicked place_order?",
        "von place_order nach charge_card.",
    ],
)
def test_two_names_give_the_calls_that_link_them(project, task):
    rows = project(SHOP).call("compose", task=task).split("\n")
    assert rows[0].startswith("[calls") and {
        "2:    settle(cart)",
        "2:    charge_card(cart.total)",
    } < {*rows}


@pytest.mark.parametrize("task", ["pull up settle for me", "what is in 'settle'"])
def test_a_plain_word_can_be_a_name(project, task):
    assert project(SHOP).call("compose", task=task).startswith("pay.py\n[settle 1-2]\n")


def test_a_quoted_comment_gives_what_it_describes(project):
    task = "The wiki says it takes money from an account, unless that was frozen. Where?"
    reply = project(SHOP).call("compose", task=task)
    assert reply.startswith(BODY) and "2: * Takes money" in reply and "audit" not in reply


def test_a_question_about_uses_gets_them(project):
    reply = project(SHOP).call("compose", task="I'm renaming `charge_card`. What breaks?")
    assert reply.endswith("pay.py\n[in settle]\n2:charge_card(cart.total)")


@pytest.mark.parametrize("index", [True, False])
def test_a_search_answers_while_the_index_is_built(project, monkeypatch, index):
    may_end, usual = threading.Event(), term_index.TermIndex._number

    def held_up(self):
        if self._segments:
            may_end.wait()
        usual(self)

    def compose(task):
        result = tools.call(made.engine, "ctx_compose", {"task": task})
        return result["_meta"]["compose"], result["content"][0]["text"]

    monkeypatch.setattr(term_index.TermIndex, "_number", held_up)
    monkeypatch.setattr(tools, "COMPOSE_PATIENCE_SECONDS", 0.01)
    made = project(SHOP, index)
    try:
        state, text = compose("show charge_card")
        assert state == "building" and text.startswith("[still indexing") and text.endswith(BODY)
        assert "2: * Takes money" in compose("which accounts are frozen?")[1]
        made.write({"new.py": "def refund_card():\n    charge_card(-1)\n"})
        assert "new.py" in made.call("refs", symbol="charge_card")
    finally:
        may_end.set()
    assert made.ranked("refund a card")[0] == "new.py"  # in Python it waits
    assert compose("charge_card") == ("ready", BODY)

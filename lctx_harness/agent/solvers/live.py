"""A real model in a tool loop over the server's own tools."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from lctx_harness.agent.tasks.goals import Goal
from lctx_harness.agent.toolbox import MAX_CALLS, OutOfBudget, Toolbox

RETRIES = 4
TIMEOUT_SECONDS = 300
MAX_OUTPUT_TOKENS = 4096

PROMPT = (
    "You answer a question about a code base that you can reach only through the tools. Look at "
    f"the code before you answer, with as few calls as you can and at most {MAX_CALLS}. In your "
    "answer, name each file and symbol that it rests on."
)
_NO_MORE = "The budget for tools is used up. Answer now from what you have seen."


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Mapping[str, Any] | None
    """None if the model wrote something other than a JSON object."""


@dataclass(frozen=True)
class ModelTurn:
    text: str
    calls: Sequence[ToolCall]
    input_tokens: int | None
    """Cached tokens included. None if the endpoint reports no usage."""
    output_tokens: int | None


class Chat(Protocol):
    """One task's conversation, in a provider's own format."""

    def send(self, results: Sequence[tuple[str, str]]) -> ModelTurn:
        """Give the (call id, text) results of the last turn's calls, and get the next turn."""


OpenChat = Callable[[str, str, Sequence[Mapping[str, Any]]], Chat]
"""From the system prompt, the question and the MCP tool list to a conversation."""


@dataclass
class Live:
    name: str
    open_chat: OpenChat

    def work(
        self, question: str, tools: Toolbox, figures: dict[str, Any], goal: Goal | None = None
    ) -> None:
        """A model is not told the goal: it has the question."""
        system = f"{PROMPT}\n\n{tools.instructions}".strip()
        chat = self.open_chat(system, question, tools.listed)
        figures.update(answer="", model_ms=0.0, input_tokens=0, output_tokens=0)
        results: list[tuple[str, str]] = []
        for _ in range(MAX_CALLS + 2):  # the calls, one refusal, the answer
            started = time.perf_counter()
            turn = chat.send(results)
            figures["model_ms"] += round((time.perf_counter() - started) * 1e3, 3)
            for key in ("input_tokens", "output_tokens"):
                used = getattr(turn, key)
                figures[key] = None if None in (used, figures[key]) else figures[key] + used
            figures["answer"] = turn.text
            if not turn.calls or "stopped_at" in figures:
                return
            results = [(call.id, _run(call, tools, figures)) for call in turn.calls]


def _run(call: ToolCall, tools: Toolbox, figures: dict[str, Any]) -> str:
    if call.arguments is None:
        return "The arguments must be one JSON object."
    try:
        return tools.call(call.name, call.arguments) or "(an empty reply)"
    except OutOfBudget as limit:
        figures["stopped_at"] = str(limit)
        return _NO_MORE

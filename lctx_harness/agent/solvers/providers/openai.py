"""OpenAI's chat completions, which local servers speak too."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import openai

from lctx_harness.agent.solvers import live
from lctx_harness.agent.solvers.providers import refusal
from lctx_harness.errors import UsageError


def connect(model: str) -> live.OpenChat:
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not (key or os.environ.get("OPENAI_BASE_URL")):
        raise UsageError("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server.")
    client = openai.OpenAI(
        api_key=key or "no-key-needed", max_retries=live.RETRIES, timeout=live.TIMEOUT_SECONDS
    )
    return partial(_Completions, client, model)


class _Completions:
    def __init__(
        self,
        client: openai.OpenAI,
        model: str,
        system: str,
        question: str,
        tools: Sequence[Mapping[str, Any]],
    ) -> None:
        self._client, self._model = client, model
        self._messages: list[Any] = [
            {"role": "system", "content": system},
            {"role": "user", "content": question},
        ]
        self._tools: list[Any] = [
            {
                "type": "function",
                "function": {
                    "name": tool["name"],
                    "description": tool.get("description", ""),
                    "parameters": tool["inputSchema"],
                },
            }
            for tool in tools
        ]

    def send(self, results: Sequence[tuple[str, str]]) -> live.ModelTurn:
        self._messages += [
            {"role": "tool", "tool_call_id": call, "content": text} for call, text in results
        ]
        try:
            completion = self._client.chat.completions.create(
                model=self._model,
                messages=self._messages,
                tools=self._tools,
                max_completion_tokens=live.MAX_OUTPUT_TOKENS,
            )
            message, usage = completion.choices[0].message, completion.usage
            calls = [
                live.ToolCall(call.id, call.function.name, _parsed(call.function.arguments))
                for call in message.tool_calls or ()
                if call.type == "function"
            ]
        # The SDK does not check a reply's shape, and a "compatible" endpoint may send anything.
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise refusal("openai", error, self._client.api_key) from None
        self._messages.append(message.model_dump(exclude_none=True))
        used = (usage.prompt_tokens, usage.completion_tokens) if usage else (None, None)
        return live.ModelTurn(message.content or "", calls, *used)


def _parsed(arguments: str) -> dict[str, Any] | None:
    try:
        parsed = json.loads(arguments or "{}")
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None

"""The agents that `--agent` names."""

import importlib.util
from dataclasses import dataclass, field
from typing import Any, Protocol

from lctx_harness.agent.solvers import scripted
from lctx_harness.agent.solvers.live import Live
from lctx_harness.agent.solvers.reader import Habits
from lctx_harness.agent.tasks.goals import Goal
from lctx_harness.agent.toolbox import Toolbox
from lctx_harness.errors import UsageError


class Agent(Protocol):
    name: str

    def work(
        self, question: str, tools: Toolbox, figures: dict[str, Any], goal: Goal | None = None
    ) -> None:
        """Answer with the tools. `figures` takes extra fields for the row, such as `answer`."""


@dataclass
class Scripted:
    policy: Habits = field(default_factory=Habits)
    name: str = "scripted"

    def work(
        self, question: str, tools: Toolbox, figures: dict[str, Any], goal: Goal | None = None
    ) -> None:
        if goal is None:
            figures["taken_for"] = scripted.taken_for(question)
        scripted.answer(question, tools, self.policy, goal)


def load_agent(spec: str) -> Agent:
    if spec == "scripted":
        return Scripted()
    provider, _, model = spec.partition(":")
    if provider not in ("openai", "anthropic") or not model.strip():
        raise UsageError(
            f"'{spec}' is not an agent. Use scripted, openai:MODEL or anthropic:MODEL."
        )
    if importlib.util.find_spec(provider) is None:
        raise UsageError(f"{spec} needs the provider's SDK: pip install {provider}.")
    module = importlib.import_module(f"lctx_harness.agent.solvers.providers.{provider}")
    return Live(spec, module.connect(model))

"""The agents that `--agent` names."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from lctx_harness.agent import scripted
from lctx_harness.agent.reader import Policy
from lctx_harness.agent.toolbox import Toolbox


class AgentFailure(Exception):
    """The model could not be asked: the task's row fails, through no fault of the server."""


class Agent(Protocol):
    name: str

    def work(self, question: str, tools: Toolbox, figures: dict[str, Any]) -> None:
        """Answer with the tools. `figures` takes extra fields for the row, such as `answer`."""


@dataclass
class Scripted:
    policy: Policy = field(default_factory=Policy)
    name: str = "scripted"

    def work(self, question: str, tools: Toolbox, figures: dict[str, Any]) -> None:
        scripted.answer(question, tools, self.policy)

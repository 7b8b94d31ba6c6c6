"""What two evaluations must have in common for their figures to compare."""

from typing import Any

from lctx_harness.agent.tasks.files import TaskSet

# Raise it with any change to the scripted policy, the live prompt, the rubrics' rules, the budgets
# or the token count, and make a new baseline. It is part of the asv version.
POLICY_VERSION = 2


def yardstick(tasks: TaskSet, agent: str = "scripted", repeats: int = 1) -> dict[str, Any]:
    return {
        "agent": agent,
        "policy": POLICY_VERSION,
        "tasks": tasks.name,
        "tasks_digest": tasks.digest,
        "repeats": repeats,
    }

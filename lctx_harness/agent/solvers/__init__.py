"""What tries a task: the scripted agent and live models. None sees a rubric."""

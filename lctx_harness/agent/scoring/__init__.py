"""What marks a task. It shares no code with a solver."""

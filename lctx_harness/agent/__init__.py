"""The agentic mini-eval: what a whole task costs an agent, and whether it got its answer."""

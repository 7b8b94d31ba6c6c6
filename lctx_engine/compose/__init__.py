"""From a task in words, or a name, to code: terms, ranking, references and routes."""

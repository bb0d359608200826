"""How good a model is likely to be on the target, and what adapting changed. docs/trust.md explains it."""

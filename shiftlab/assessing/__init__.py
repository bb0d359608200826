"""How good a model is on the target, and whether adapting helped. docs/trust.md gives the method."""

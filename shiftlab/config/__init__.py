"""From what was typed to typed specs, and from those to objects."""

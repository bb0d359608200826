"""Layers that only hold arrays for a saved model. A model names them and their arguments."""

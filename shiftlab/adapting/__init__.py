"""The `adapt` door: its request, its folder, its summary and its page."""

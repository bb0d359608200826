"""What `shiftlab adapt` does around an ordinary run: its choices, its folder and its summary."""

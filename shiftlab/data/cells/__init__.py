"""What the cells of a column hold, as people write them."""

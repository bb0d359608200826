"""Opening images, and a first look at them."""

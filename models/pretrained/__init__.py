"""Networks that were trained elsewhere: loading them, reading with them, and fine-tuning them."""

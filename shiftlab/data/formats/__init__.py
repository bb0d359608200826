"""One reader for each form that a user's data can have, from CSV files to data frames."""

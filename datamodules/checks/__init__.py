"""The one check of the data: what each column holds, and what is amiss between two files."""

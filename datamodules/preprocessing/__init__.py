"""From a user's files to rows of numbers: a class for each kind of step."""

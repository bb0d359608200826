"""scikit-learn estimators over the same learners and recipes as the commands."""

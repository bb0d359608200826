# ATDA's paper has no experiment on dense features, so both budgets share one recipe.
defaults:
  - features_quick

# @package _global_
# Table 1: lambda = 0.
ablation:
  name: no_weight_constraint
  setting: recipe.weight_constraint
recipe:
  weight_constraint: 0.0

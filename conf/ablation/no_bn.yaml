# @package _global_
# Table 1: no batch normalisation.
ablation:
  name: no_bn
  setting: recipe.batch_norm
recipe:
  batch_norm: false

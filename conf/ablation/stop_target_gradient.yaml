# @package _global_
# Table 2: Ft sends no gradient into F.
ablation:
  name: stop_target_gradient
  setting: recipe.stop_target_gradient
recipe:
  stop_target_gradient: true

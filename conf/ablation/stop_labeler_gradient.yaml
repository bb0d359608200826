# @package _global_
# Table 2: F1 and F2 send no gradient into F.
ablation:
  name: stop_labeler_gradient
  setting: recipe.stop_labeler_gradient
recipe:
  stop_labeler_gradient: true

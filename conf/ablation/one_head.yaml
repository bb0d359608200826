# @package _global_
# One head labels and learns, so what is left is plain self-training.
ablation:
  name: one_head
  setting: recipe.one_head
recipe:
  one_head: true

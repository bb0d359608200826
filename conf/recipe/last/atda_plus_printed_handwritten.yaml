# The recipe for all images, on a schedule that fits make run.
defaults:
  - /recipe/plus/images@_here_
  - _self_

mixed_precision: false
pretrain_iterations: 80
steps: 12
iterations: 15

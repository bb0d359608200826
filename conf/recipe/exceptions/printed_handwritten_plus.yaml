# The recipe for all images, cut down to fit make run and tuned for 8 x 8 pixels.
defaults:
  - /recipe/plus/images@_here_
  - _self_

mixed_precision: false
encoder:
  convolutions: [32, 32, 64]
  kernels: [3, 3, 3]
  strides: [1]
  pools: [1, 2, 1]
  global_pool: false
optimizer: {lr: 0.012}
augmentation: {warp: 1.1}
clean_share: 0.0
statistics_depth: null
pretrain_iterations: 80
steps: 20
iterations: 10
selector: {first_share: 0.2, alignment: 1.0, align_from: 0.0, tolerance: 10.0}

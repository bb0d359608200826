defaults:
  - /recipe/plus/base@_here_
  - _self_

mixed_precision: true
start: null
encoder:
  standard_images: true
  convolutions: [32, 32, 64, 128]
  kernels: [5, 3, 3, 3]
  strides: [2]
  pools: [1, 2, 2, 1]
  smallest_side: 3
  global_pool: true
  padded: true
  normalized_convolutions: all
  normalize_after_pooling: true
  normalize_convolutions_last: false
  convolution_dropout: 0.0
  normalize_units: true
  units: [128]
  input_dropout: 0.0
  dropout: 0.0
labeler_head: {units: [], dropout: 0.0}
target_head: {units: [], dropout: 0.0}
optimizer: {_target_: shiftlab.models.muon.Muon, lr: 0.007, weight_decay: 0.1, momentum: 0.9}
augmentation:
  _target_: shiftlab.models.augmentation.Augmentation
  warp: 0.8
  blur: 0.6
  tone: 1.0
  erase: 1.0
  invert: ${assume.invert}
  recolor: ${assume.recolor}
  neighbors: ${assume.neighbors}
  mirror: ${assume.mirror}
clean_share: 0.1
label_smoothing: 0.1
pretrain_iterations: 600
steps: 50
same_iterations: 50 # for every method, whatever its own tuning
iterations: ${recipe.same_iterations}
labeler_rows: 64
target_head_rows: 64
averaging: 0.97
statistics_rows: 256
statistics_depth: 4 # the convolutions
most_candidates: 3000

# The paper's layers, narrower.
defaults:
  - images_quick
  - _self_

encoder:
  convolutions: [16, 32, 96]
  kernels: [5, 3, 5]
  normalize_after_pooling: true
  standard_images: true # the photographs are far darker and duller than any drawing
  input_dropout: 0.2
  convolution_dropout: 0.3
labeler_head:
  units: [256]
target_head:
  dropout: 0.5
pretrain_iterations: 600
pretrain_unlabeled_rows: 0
steps: 20
iterations: 50
final_steps: 2
statistics_rows: 1000
threshold: 0.9

defaults:
  - mnist_svhn_quick
  - _self_

encoder:
  convolutions: [32, 32, 64]
  strides: [2]
  pools: [1, 2, 2]
  units: [256]
  standard_images: true
  input_dropout: 0.5
  dropout: 0.5
target_head:
  dropout: 0.8
threshold: 0.9
balanced: false
constraint_rows: 128
most_candidates: 10000
target_head_rows: 64
unlabeled_rows: 64
pretrain_iterations: 300
# A longer run gains nothing on validation, since the wrong pseudo-labels spread.
steps: 20
iterations: 60
final_steps: 3

# A network of a twentieth of the work, on grey images.
defaults:
  - images_quick
  - _self_

channels: 1
encoder:
  convolutions: [16, 32, 64]
  kernels: [5, 3, 3]
  padded: true
  normalize_after_pooling: true
  units: [128]
  input_dropout: 0.0
  dropout: 0.0
labeler_head:
  units: [100]
target_head:
  dropout: 0.5
pretrain_iterations: 600
pretrain_unlabeled_rows: 0
steps: 20
iterations: 80
final_steps: 2
most_candidates: 8000
statistics_rows: 1000
threshold: 0.9

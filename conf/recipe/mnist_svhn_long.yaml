defaults:
  - mnist_svhn_quick
  - _self_

encoder:
  convolutions: [32, 64, 128]
  units: [256]
  standard_images: true
  input_dropout: 0.5
  dropout: 0.5
target_head:
  dropout: 0.8
threshold: 0.9
balanced: false
most_candidates: 20000
pretrain_unlabeled_rows: 128
unlabeled_rows: 64
# A longer run gains nothing on validation, since the wrong pseudo-labels spread.
steps: 32
final_steps: 4

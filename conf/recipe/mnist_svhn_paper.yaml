# No dropout, and batch normalisation only after F's fully connected layer.
defaults:
  - svhn_paper
  - _self_

encoder:
  normalized_convolutions: none
  normalize_units: true
  dropout: 0.0
labeler_head:
  batch_norm: false
  dropout: 0.0
target_head:
  dropout: 0.0
optimizer:
  lr: 0.05
# 0.001 after step 10 of 30.
final_steps: 20
final_factor: 0.02
threshold: 0.95
pretrain_unlabeled_rows: 64
unlabeled_rows: 64
unlabeled_with_pseudo_labels: false

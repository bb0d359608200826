# As the authors' code runs it: no dropout, and batch normalisation only after F's fully connected layer.
defaults:
  - svhn_paper
  - _self_

normalize_last: true
encoder:
  normalized_convolutions: none
  convolution_dropout: 0.0
  normalize_units: true
  dropout: 0.0
labeler_head:
  batch_norm: false
  dropout: 0.0
target_head:
  dropout: 0.0
unit_second_scores: true
optimizer:
  lr: 0.01 # the paper says 0.05
steps: 29 # its 30 count the pre-training
final_steps: 20
never_shrink: true
threshold: 0.95
pretrain_unlabeled_rows: 64
unlabeled_rows: 64
unlabeled_with_pseudo_labels: false

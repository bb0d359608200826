defaults:
  - images_paper
  - _self_

mixed_precision: true
start: null
encoder:
  normalized_convolutions: all
  normalize_convolutions_last: false
  input_dropout: 0.2
target_head:
  batch_norm: ${recipe.batch_norm}
  dropout: 0.8
optimizer:
  lr: 0.02
  weight_decay: 0.0005
pretrain_iterations: 400
steps: 50
iterations: 180
most_candidates: 10000
final_steps: 4
pretrain_unlabeled_rows: 64
balanced: true
threshold: 0.995
weight_constraint: 0.001
baseline:
  optimizer: adam
  lr: 0.003
dsn:
  private_convolutions: [8, 8]
drcn:
  decoder_filters: 16

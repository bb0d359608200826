defaults:
  - counts_paper
  - _self_

batch_norm: true
encoder:
  log_counts: true
  input_dropout: 0.7
optimizer:
  lr: 0.02
steps: 20
pretrain_iterations: 100
iterations: 15
statistics_rows: 1000
balanced: true

# As the authors' code runs it.
defaults:
  - svhn_paper
  - _self_

optimizer:
  lr: 0.05
pretrain_rows: 128
pretrain_iterations: 3000
iterations: 3000
steps: 29 # its 30 count the pre-training
weight_constraint: 0.5 # the paper says 0.01
first_candidates: 1000

defaults:
  - svhn_paper
  - _self_

optimizer:
  lr: 0.05
pretrain_iterations: 3000
iterations: 3000

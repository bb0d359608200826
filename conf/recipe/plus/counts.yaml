defaults:
  - /recipe/plus/base@_here_
  - _self_

revision: 3
share_correction: {_target_: shiftlab.callbacks.share_correction.ShareCorrection, power: 0.0}
batch_norm: false
encoder:
  units: [8]
  activation: none
  log_counts: true
  tf_idf: true
  input_dropout: 0.6
  emphasis: 0.6
optimizer: {_target_: torch.optim.SGD, lr: 0.015, momentum: 0.9}
pretrain_iterations: 100
steps: 20
iterations: 20
labeler_rows: 64
target_head_rows: 64
statistics_rows: 0
even_pools: false
averaging: 0.98
selector:
  first_share: 0.5

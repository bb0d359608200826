defaults:
  - /recipe/plus/base@_here_
  - _self_

revision: 2
follow_target: true
optimizer: {fused: true}
pretrain_iterations: 150
steps: 10
iterations: 20
target_head_rows: 64

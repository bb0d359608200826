defaults:
  - base
  - _self_

batch_norm: true
encoder:
  units: [256]
  unit_length: true
  input_dropout: 0.5
optimizer:
  _target_: torch.optim.Adam
  _partial_: true
  lr: 0.001
steps: 20
pretrain_iterations: 200
iterations: 20
balanced: true
coral: {weight: 10.0}

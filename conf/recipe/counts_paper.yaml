defaults:
  - base
  - _self_

encoder:
  units: [50]
  activation: sigmoid
  sparse_inputs: true
  log_counts: false
optimizer:
  _target_: torch.optim.Adagrad
  _partial_: true
  lr: 0.01
# Neither the paper nor the code gives these: ten passes over the source, then one a step.
pretrain_iterations: 320
iterations: 32
weight_constraint: 0.001
student_features:
  log_counts: true

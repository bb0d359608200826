defaults:
  - base
  - _self_

batch_norm: true
normalize_last: true
encoder:
  convolutions: [32, 48]
  normalized_convolutions: last
  pixel_mean: 0.3
labeler_head:
  units: [100, 100]
  dropout: 0.5
target_head:
  dropout: 0.2
optimizer:
  _target_: torch.optim.SGD
  _partial_: true
  lr: 0.01
  momentum: 0.9
  weight_decay: 0.0
pretrain_iterations: 2000
iterations: 2000
baseline:
  optimizer: sgd
shot: {weight: 0.1}
fixmatch:
  strong:
    _target_: shiftlab.models.augmentation.Augmentation
    warp: 0.8
    tone: 1.0
    erase: 1.0

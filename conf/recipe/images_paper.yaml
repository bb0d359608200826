# The paper's Figure 6. Its authors' code covers only the SVHN network, whose layer order it is given.
defaults:
  - base
  - _self_

batch_norm: true
start: # of the weights; null: as PyTorch starts them
  _target_: shiftlab.models.initialization.TruncatedNormal
  weights: null
  scales: 0.1
  epsilon: 0.001
encoder:
  fast_layers: true
  convolutions: [32, 48]
  normalized_convolutions: last
  normalize_convolutions_last: true
  convolution_dropout: 0.0
  pixel_mean: 0.3
  start: ${recipe.start}
labeler_head:
  units: [100, 100]
  dropout: 0.5
  start: ${recipe.start}
target_head:
  dropout: 0.2
  start: ${recipe.start}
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
coral: {weight: 30.0}
fixmatch:
  strong:
    _target_: shiftlab.models.augmentation.Augmentation
    warp: 0.8
    tone: 1.0
    erase: 1.0

# The paper's Figure 7, as it is used from SYN DIGITS.
defaults:
  - images_paper
  - _self_

channels: 3
start:
  weights: 0.01
encoder:
  convolutions: [64, 64, 128]
  padded: true
  pools: [3, 3, 1]
  convolution_dropout: 0.5
  units: [3072]
  normalize_units: false
  dropout: 0.5
labeler_head:
  units: [2048]
target_head:
  dropout: 0.5
dann:
  domain_units: [1024, 1024]

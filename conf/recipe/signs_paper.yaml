# The paper's Figure 8.
defaults:
  - images_paper
  - _self_

encoder:
  convolutions: [96, 144, 256]
  kernels: [5, 3, 5]
labeler_head:
  units: [512]
  batch_norm: false
target_head:
  dropout: 0.5
dann:
  domain_units: [1024, 1024]

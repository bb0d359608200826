# The authors' widths, with the Adam of their code.
encoder:
  convolutions: [100, 150, 200]
  kernels: [5, 5, 3]
  pools: [2, 2, 1]
  padded: true
  units: [1024, 1024]
labeler_head:
  units: []
baseline:
  optimizer: adam
  lr: 0.0003
  decay_power: 0

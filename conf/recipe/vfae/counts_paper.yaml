encoder:
  units: [500]
  activation: relu
  log_counts: true
baseline:
  optimizer: adam
  lr: 0.001
  decay_power: 0

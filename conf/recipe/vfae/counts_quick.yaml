encoder:
  units: [100]
  activation: relu
baseline:
  optimizer: adam
  lr: 0.003
vfae:
  second_units: [50]

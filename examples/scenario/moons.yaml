# @package _global_
defaults:
  - override /kind: features

scenario:
  name: moons
  sources:
    - {_target_: moons.Moons, degrees: 0}
  target: {_target_: moons.Moons, degrees: 25}
  validation_rows: 50

# This scenario's exceptions to the recipe for dense features: two numbers leave nothing to drop or rescale.
recipe:
  encoder:
    units: [32, 32]
    unit_length: false
    input_dropout: 0.0
  optimizer:
    lr: 0.01
  steps: 10

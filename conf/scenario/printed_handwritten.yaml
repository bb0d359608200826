# @package _global_
defaults:
  - override /kind: images

assume: {even_classes: true}
scenario:
  name: printed_handwritten
  sources:
    - _target_: shiftlab.datamodules.readers.small_digits.PrintedDigits
      rows: 2000
      seed: 0
  target:
    _target_: shiftlab.datamodules.readers.small_digits.HandwrittenDigits
  image_shape: [8, 8, 1]
  validation_rows: 200

# 8 x 8 pixels are too few for the convolutions.
recipe:
  mixed_precision: false
  encoder:
    convolutions: []
    units: [128]
    input_dropout: 0.2
  labeler_head:
    units: [64]
  target_head:
    dropout: 0.5
  steps: 20
  pretrain_iterations: 200
  iterations: 40
  threshold: 0.95
  weight_constraint: 0.01

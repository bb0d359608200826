# @package _global_
defaults:
  - override /kind: images
  - override /recipe: svhn_${budget}

scenario:
  name: fontdigits_svhn
  source_rows: 50000
  sources:
    - _target_: shiftlab.datamodules.readers.font_digits.FontDigits
      rows: ${scenario.source_rows}
      seed: 0
  target:
    _target_: shiftlab.datamodules.readers.svhn.Svhn
  image_shape: [32, 32, "${recipe.channels}"]
  validation_rows: 1000

assume: {invert: true}

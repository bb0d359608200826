# @package _global_
defaults:
  - override /kind: images
  - override /recipe: svhn_${budget}

scenario:
  name: syndigits_svhn
  sources:
    - _target_: shiftlab.datamodules.readers.svhn.SynDigits
  target:
    _target_: shiftlab.datamodules.readers.svhn.Svhn
  image_shape: [32, 32, "${recipe.channels}"]
  validation_rows: 1000

assume: {invert: true}

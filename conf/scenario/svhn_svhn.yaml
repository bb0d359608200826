# @package _global_
# No shift at all, to see whether a method does harm. The validation rows are source rows too.
defaults:
  - override /kind: images
  - override /recipe: svhn_${budget}

scenario:
  name: svhn_svhn
  sources:
    - _target_: shiftlab.datamodules.readers.svhn.Svhn
  target:
    _target_: shiftlab.datamodules.readers.svhn.Svhn
  image_shape: [32, 32, "${recipe.channels}"]
  validation_rows: 1000

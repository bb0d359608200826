# @package _global_
defaults:
  - override /kind: images
  - override /recipe: signs_${budget}

scenario:
  name: synsigns_gtsrb
  sources:
    - _target_: shiftlab.datamodules.readers.signs.SynSigns
  target:
    _target_: shiftlab.datamodules.readers.signs.Gtsrb
  image_shape: [40, 40, 3]
  validation_rows: 3000 # whole tracks, which leave the unlabelled pool

# @package _global_
defaults:
  - override /kind: images
  - override /recipe: signs_${budget}

scenario:
  name: drawnsigns_gtsrb
  source_rows: 43000
  sources:
    - _target_: shiftlab.datamodules.readers.drawn_signs.DrawnSigns
      rows: ${scenario.source_rows}
      seed: 0
  target:
    _target_: shiftlab.datamodules.readers.signs.Gtsrb
  image_shape: [40, 40, 3]
  validation_rows: 3000 # whole tracks, which leave the unlabelled pool

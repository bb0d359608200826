# @package _global_
defaults:
  - shared/photos
  - _self_
  - override /kind: photos

scenario:
  name: visda_synthetic_real
  source_domain: train
  target: {_target_: shiftlab.datamodules.readers.photos.VisDA, domain: validation}

# @package _global_
defaults:
  - shared/photos
  - _self_
  - override /kind: photos

scenario:
  name: officehome_real_product
  source_domain: Real World
  target: {_target_: shiftlab.datamodules.readers.photos.OfficeHome, domain: Product}

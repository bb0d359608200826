# @package _global_
defaults:
  - shared/photos
  - _self_
  - override /kind: photos

scenario:
  name: officehome_product_clipart
  source_domain: Product
  target: {_target_: shiftlab.datamodules.readers.photos.OfficeHome, domain: Clipart}

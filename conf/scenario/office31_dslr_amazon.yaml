# @package _global_
defaults:
  - shared/photos
  - _self_
  - override /kind: photos

scenario:
  name: office31_dslr_amazon
  source_domain: dslr
  target: {_target_: shiftlab.datamodules.readers.photos.OfficePhotos, domain: amazon}

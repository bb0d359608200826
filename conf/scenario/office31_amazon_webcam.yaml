# @package _global_
defaults:
  - shared/photos
  - _self_
  - override /kind: photos

scenario:
  name: office31_amazon_webcam
  source_domain: amazon
  target: {_target_: shiftlab.datamodules.readers.photos.OfficePhotos, domain: webcam}

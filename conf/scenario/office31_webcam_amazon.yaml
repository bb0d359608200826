# @package _global_
defaults:
  - shared/photos
  - _self_
  - override /kind: photos

scenario:
  name: office31_webcam_amazon
  source_domain: webcam
  target: {_target_: shiftlab.datamodules.readers.photos.OfficePhotos, domain: amazon}

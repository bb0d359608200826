# @package _global_
defaults:
  - shared/photos
  - _self_
  - override /kind: photos

scenario:
  name: pacs_sketch_photo
  source_domain: sketch
  target: {_target_: shiftlab.datamodules.readers.photos.Pacs, domain: photo}
  validation_rows: 280

assume: {outline: true}

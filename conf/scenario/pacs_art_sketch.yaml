# @package _global_
defaults:
  - shared/photos
  - _self_
  - override /kind: photos

scenario:
  name: pacs_art_sketch
  source_domain: art_painting
  target: {_target_: shiftlab.datamodules.readers.photos.Pacs, domain: sketch}
  validation_rows: 280

assume: {outline: true}

# @package _global_
defaults:
  - shared/photos
  - _self_
  - override /kind: photos

scenario:
  name: pacs_photo_art
  source_domain: photo
  target: {_target_: shiftlab.datamodules.readers.photos.Pacs, domain: art_painting}
  validation_rows: 280

assume: {outline: true}

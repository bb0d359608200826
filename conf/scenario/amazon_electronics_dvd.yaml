# @package _global_
defaults:
  - override /kind: counts

scenario:
  name: amazon_electronics_dvd
  sources:
    - {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: electronics}
  target: {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: dvd}
  validation_rows: 200

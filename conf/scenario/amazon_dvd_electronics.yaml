# @package _global_
defaults:
  - override /kind: counts

scenario:
  name: amazon_dvd_electronics
  sources:
    - {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: dvd}
  target: {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: electronics}
  validation_rows: 200

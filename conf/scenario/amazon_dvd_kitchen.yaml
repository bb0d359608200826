# @package _global_
defaults:
  - override /kind: counts

scenario:
  name: amazon_dvd_kitchen
  sources:
    - {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: dvd}
  target: {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: kitchen}
  validation_rows: 200

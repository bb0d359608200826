# @package _global_
defaults:
  - override /kind: counts

scenario:
  name: amazon_kitchen_electronics
  sources:
    - {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: kitchen}
  target: {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: electronics}
  validation_rows: 200

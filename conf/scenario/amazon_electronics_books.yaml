# @package _global_
defaults:
  - override /kind: counts

scenario:
  name: amazon_electronics_books
  sources:
    - {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: electronics}
  target: {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: books}
  validation_rows: 200

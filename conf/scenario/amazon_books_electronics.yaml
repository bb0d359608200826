# @package _global_
defaults:
  - override /kind: counts

scenario:
  name: amazon_books_electronics
  sources:
    - {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: books}
  target: {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: electronics}
  validation_rows: 200

# @package _global_
defaults:
  - override /kind: counts

scenario:
  name: amazon_books_kitchen
  sources:
    - {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: books}
  target: {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: kitchen}
  validation_rows: 200

# @package _global_
defaults:
  - override /kind: counts

scenario:
  name: amazon_dvd_books
  sources:
    - {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: dvd}
  target: {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: books}
  validation_rows: 200

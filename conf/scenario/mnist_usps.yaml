# @package _global_
defaults:
  - override /kind: images
  - override /recipe: usps_${budget}

scenario:
  name: mnist_usps
  sources:
    - _target_: shiftlab.datamodules.readers.mnist.Mnist
  target:
    _target_: shiftlab.datamodules.readers.usps.Usps
  image_shape: [28, 28, 1]
  validation_rows: 1000

# @package _global_
defaults:
  - override /kind: images
  - override /recipe: mnist_svhn_${budget}

scenario:
  name: mnist_svhn
  sources:
    - _target_: shiftlab.datamodules.readers.mnist.Mnist
  target:
    _target_: shiftlab.datamodules.readers.svhn.Svhn
  image_shape: [32, 32, "${recipe.channels}"]
  validation_rows: 1000

assume: {invert: true, neighbors: true}

# @package _global_
defaults:
  - override /kind: images
  - override /recipe: svhn_mnist_${budget}

scenario:
  name: svhn_mnist
  sources:
    - _target_: shiftlab.datamodules.readers.svhn.Svhn
  target:
    _target_: shiftlab.datamodules.readers.mnist.Mnist
  image_shape: [32, 32, "${recipe.channels}"]
  validation_rows: 1000

assume: {invert: true}

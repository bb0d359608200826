# @package _global_
defaults:
  - override /kind: images
  - override /recipe: mnistm_${budget}

scenario:
  name: mnist_mnistm
  binarize_source: ${budget.departures}
  sources:
    - _target_: shiftlab.datamodules.readers.mnist.Mnist
      binarize: ${scenario.binarize_source}
  target:
    _target_: shiftlab.datamodules.readers.mnist_m.MnistM
  image_shape: [28, 28, 3]
  validation_rows: 1000

assume: {recolor: true}

# @package _global_
defaults:
  - override /kind: images
  - override /recipe: mnistm_${budget}

scenario:
  name: mnist_mnistm_built
  test_images: built # or ganin
  binarize_source: ${budget.departures}
  sources:
    - _target_: shiftlab.datamodules.readers.mnist.Mnist
      binarize: ${scenario.binarize_source}
  target:
    _target_: shiftlab.datamodules.readers.mnist_m.BuiltMnistM
    seed: 0
    test_images: ${scenario.test_images}
  image_shape: [28, 28, 3]
  validation_rows: 1000

assume: {recolor: true}

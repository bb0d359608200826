defaults:
  - mnist_svhn_quick
  - _self_

encoder:
  standard_images: true
  input_dropout: 0.5
threshold: 0.9
steps: 80
final_steps: 8

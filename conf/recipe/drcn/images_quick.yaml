# With Adam, validation accuracy on SVHN to MNIST is 21 points lower.
baseline:
  optimizer: atda

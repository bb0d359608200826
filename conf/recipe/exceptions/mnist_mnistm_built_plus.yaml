defaults:
  - mnist_mnistm_plus

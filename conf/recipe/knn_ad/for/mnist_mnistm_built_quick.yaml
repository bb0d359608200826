defaults:
  - mnist_mnistm_quick

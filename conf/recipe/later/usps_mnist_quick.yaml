defaults:
  - mnist_usps_quick

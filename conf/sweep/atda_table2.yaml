# The gradient stops.
name: atda_table2
grids:
  - - scenario=mnist_mnistm,mnist_mnistm_built,mnist_svhn,synsigns_gtsrb,drawnsigns_gtsrb
    - method=atda
    - ablation=none,stop_target_gradient,stop_labeler_gradient

# Three of the paper's sets are hard to get, so stand-ins run beside them, under their own names.
name: atda_table1
grids:
  - - &scenarios scenario=mnist_mnistm,mnist_mnistm_built,svhn_mnist,mnist_svhn,syndigits_svhn,fontdigits_svhn,synsigns_gtsrb,drawnsigns_gtsrb
    - method=source_only,adabn,mmd,dann,drcn,dsn,knn_ad,atda
  - [*scenarios, "method=source_only,atda", "ablation=no_bn"]
  - [*scenarios, "method=atda", "ablation=no_weight_constraint"]

name: atda_plus_images
grids:
  - - scenario=svhn_mnist,mnist_svhn,mnist_usps,usps_mnist,fontdigits_svhn,drawnsigns_gtsrb
    - method=source_only_plus,atda_plus
    - seed=range(3)
  - - scenario=mnist_mnistm_built
    - scenario.test_images=ganin
    - method=source_only_plus,atda_plus
    - seed=range(3)

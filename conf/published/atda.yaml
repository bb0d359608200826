# Accuracy in percent, by method, ablation and scenario.
source: Saito, Ushiku and Harada 2017, Tables 1-3
stand_ins:
  mnist_mnistm_built: mnist_mnistm
scores:
  source_only:
    none:
      mnist_mnistm: 57.1
      svhn_mnist: 70.1
      mnist_svhn: 34.9
      syndigits_svhn: 85.5
      synsigns_gtsrb: 75.7
    no_bn:
      mnist_mnistm: 59.1
      svhn_mnist: 68.1
      mnist_svhn: 37.2
      syndigits_svhn: 84.1
      synsigns_gtsrb: 79.2
  atda:
    none:
      mnist_mnistm: 94.0
      svhn_mnist: 85.0
      mnist_svhn: 52.8
      syndigits_svhn: 92.9
      synsigns_gtsrb: 96.2
      amazon_books_dvd: 80.7
      amazon_books_electronics: 79.8
      amazon_books_kitchen: 82.5
      amazon_dvd_books: 73.2
      amazon_dvd_electronics: 77.0
      amazon_dvd_kitchen: 82.5
      amazon_electronics_books: 73.2
      amazon_electronics_dvd: 72.9
      amazon_electronics_kitchen: 86.9
      amazon_kitchen_books: 72.5
      amazon_kitchen_dvd: 74.9
      amazon_kitchen_electronics: 84.6
    no_bn:
      mnist_mnistm: 85.3
      svhn_mnist: 79.8
      mnist_svhn: 39.8
      syndigits_svhn: 93.1
      synsigns_gtsrb: 96.2
    no_weight_constraint:
      mnist_mnistm: 94.2
      svhn_mnist: 86.2
      mnist_svhn: 49.7
      syndigits_svhn: 92.4
      synsigns_gtsrb: 94.0
    stop_target_gradient:
      mnist_mnistm: 56.4
      mnist_svhn: 47.7
      synsigns_gtsrb: 96.5
    stop_labeler_gradient:
      mnist_mnistm: 95.4
      mnist_svhn: 47.5
      synsigns_gtsrb: 93.1

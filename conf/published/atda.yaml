# Accuracy in percent, by method, ablation and scenario.
source: Saito, Ushiku and Harada 2017, Tables 1-3 and Figure 5
stand_ins:
  mnist_mnistm_built: mnist_mnistm
  fontdigits_svhn: syndigits_svhn
  drawnsigns_gtsrb: synsigns_gtsrb
# Figure 5, whose caption says "about 97%".
longer_run: {method: atda, ablation: none, scenario: mnist_mnistm, steps: 100, score: 97.0}
tables: # a row is a method, and any ablation
  - title: "Table 1: digits and traffic signs"
    seeds: 3
    scenarios: [mnist_mnistm, svhn_mnist, mnist_svhn, syndigits_svhn, synsigns_gtsrb]
    rows: [source_only no_bn, adabn, mmd, dann, drcn, dsn, knn_ad, atda no_bn, atda no_weight_constraint, atda]
  - title: "Table 2: stopping a head's gradient"
    seeds: 3
    scenarios: [mnist_mnistm, mnist_svhn, synsigns_gtsrb]
    rows: [atda stop_target_gradient, atda stop_labeler_gradient, atda]
  - title: "Table 3: Amazon reviews"
    seeds: 10
    scenarios:
      - amazon_books_dvd
      - amazon_books_electronics
      - amazon_books_kitchen
      - amazon_dvd_books
      - amazon_dvd_electronics
      - amazon_dvd_kitchen
      - amazon_electronics_books
      - amazon_electronics_dvd
      - amazon_electronics_kitchen
      - amazon_kitchen_books
      - amazon_kitchen_dvd
      - amazon_kitchen_electronics
    rows: [vfae, dann, atda]
scores:
  # The paper's "source only with BN". Its code normalises each target batch by itself, so we infer AdaBN.
  adabn:
    none:
      mnist_mnistm: 57.1
      svhn_mnist: 70.1
      mnist_svhn: 34.9
      syndigits_svhn: 85.5
      synsigns_gtsrb: 75.7
  source_only:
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
  mmd:
    none:
      mnist_mnistm: 76.9
      svhn_mnist: 71.1
      syndigits_svhn: 88.0
      synsigns_gtsrb: 91.1
  dann:
    none:
      mnist_mnistm: 81.5
      svhn_mnist: 71.1
      mnist_svhn: 35.7
      syndigits_svhn: 90.3
      synsigns_gtsrb: 88.7
      amazon_books_dvd: 78.4
      amazon_books_electronics: 73.3
      amazon_books_kitchen: 77.9
      amazon_dvd_books: 72.3
      amazon_dvd_electronics: 75.4
      amazon_dvd_kitchen: 78.3
      amazon_electronics_books: 71.1
      amazon_electronics_dvd: 73.8
      amazon_electronics_kitchen: 85.4
      amazon_kitchen_books: 70.9
      amazon_kitchen_dvd: 74.0
      amazon_kitchen_electronics: 84.3
  drcn:
    none:
      svhn_mnist: 82.0
      mnist_svhn: 40.1
  dsn:
    none:
      mnist_mnistm: 83.2
      svhn_mnist: 82.7
      syndigits_svhn: 91.2
      synsigns_gtsrb: 93.1
  knn_ad:
    none:
      mnist_mnistm: 86.7
      svhn_mnist: 78.8
      mnist_svhn: 40.3
  vfae:
    none:
      amazon_books_dvd: 79.9
      amazon_books_electronics: 79.2
      amazon_books_kitchen: 81.6
      amazon_dvd_books: 75.5
      amazon_dvd_electronics: 78.6
      amazon_dvd_kitchen: 82.2
      amazon_electronics_books: 72.7
      amazon_electronics_dvd: 76.5
      amazon_electronics_kitchen: 85.0
      amazon_kitchen_books: 72.0
      amazon_kitchen_dvd: 73.3
      amazon_kitchen_electronics: 83.8

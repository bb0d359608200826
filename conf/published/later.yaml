# Accuracy in percent, for the methods and benchmarks that came after ATDA's paper.
sources:
  - source: >-
      the Transfer Learning Library (Jiang et al. 2022), which takes the best epoch on the target's labels;
      on photos with ResNet-50, and ResNet-101 for VisDA; its cdan has no entropy weights
    tables:
      - scenarios: [mnist_usps, usps_mnist]
        scores:
          cdan: [96.0, 97.7]
          mcc: [95.1, 94.6]
          mcd: [94.1, 97.6]
          mdd: [94.8, 97.8]
          jan: [84.0, 86.8]
          adda: [94.5, 98.3]
      - scenarios: &office31
          - office31_amazon_webcam
          - office31_dslr_webcam
          - office31_webcam_dslr
          - office31_amazon_dslr
          - office31_dslr_amazon
          - office31_webcam_amazon
        scores:
          source_only: [75.8, 95.5, 99.0, 79.3, 63.6, 63.8]
          dann: [91.4, 97.9, 100.0, 83.6, 73.3, 70.4]
          cdan: [93.8, 98.5, 100.0, 89.9, 73.4, 70.4]
          mcc: [94.1, 98.4, 99.8, 95.6, 75.5, 74.2]
          mcd: [90.4, 98.5, 100.0, 87.3, 68.3, 67.6]
          mdd: [95.6, 98.6, 100.0, 94.4, 76.6, 72.2]
          jan: [93.7, 98.4, 100.0, 89.4, 69.2, 71.0]
          fixmatch: [86.4, 98.2, 100.0, 95.4, 70.0, 68.1]
      - scenarios:
          - officehome_art_clipart
          - officehome_art_product
          - officehome_art_real
          - officehome_clipart_art
          - officehome_clipart_product
          - officehome_clipart_real
          - officehome_product_art
          - officehome_product_clipart
          - officehome_product_real
          - officehome_real_art
          - officehome_real_clipart
          - officehome_real_product
        scores:
          source_only: [41.1, 65.9, 73.7, 53.1, 60.1, 63.3, 52.2, 36.7, 71.8, 64.8, 42.6, 75.2]
          dann: [53.8, 62.6, 74.0, 55.8, 67.3, 67.3, 55.8, 55.1, 77.9, 71.1, 60.7, 81.1]
          cdan: [55.2, 72.4, 77.6, 62.0, 69.7, 70.9, 62.4, 54.3, 80.5, 75.5, 61.0, 83.8]
          mcc: [58.4, 79.6, 83.0, 67.5, 77.0, 78.5, 66.6, 54.8, 81.8, 74.4, 61.4, 85.6]
          mcd: [51.7, 72.2, 78.2, 63.7, 69.5, 70.8, 61.5, 52.8, 78.0, 74.5, 58.4, 81.8]
          mdd: [56.2, 75.4, 79.6, 63.5, 72.1, 73.8, 62.5, 54.8, 79.9, 73.5, 60.9, 84.5]
          jan: [50.8, 71.9, 76.5, 60.6, 68.3, 68.7, 60.5, 49.6, 76.9, 71.0, 55.9, 80.5]
          fixmatch: [56.4, 76.4, 79.9, 65.3, 73.8, 71.2, 67.2, 56.4, 80.6, 74.9, 63.5, 84.3]
      - scenarios: [visda_synthetic_real]
        scores: {source_only: [56.9], dann: [74.9], cdan: [76.5], mcc: [80.4], fixmatch: [78.4]}
      - scenarios: [visda_synthetic_real]
        metric: target_test_macro_accuracy # the figure that papers quote
        scores: {source_only: [51.7], dann: [79.5], cdan: [80.1], mcc: [83.6], fixmatch: [79.5]}
  - source: Liang, Hu and Feng 2020, for shot; on photos with ResNet-50
    tables:
      - scenarios: [mnist_usps, usps_mnist]
        scores: {shot: [97.9, 98.0]}
      - scenarios: *office31
        scores: {shot: [90.1, 98.4, 99.9, 94.0, 74.7, 74.3]}

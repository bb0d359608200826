baseline:
  optimizer: atda
knn_ad:
  weight: 0.1 # at 1, its own wrong labels take over

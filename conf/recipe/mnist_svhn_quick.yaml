defaults:
  - svhn_mnist_quick
  - _self_

pretrain_unlabeled_rows: 64
unlabeled_rows: 32

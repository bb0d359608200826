defaults:
  - mnist_svhn_quick
  - _self_

encoder:
  standard_images: true
  input_dropout: 0.5
  dropout: 0.5
target_head:
  dropout: 0.8
threshold: 0.9
balanced: false
most_candidates: 20000
pretrain_unlabeled_rows: 128
unlabeled_rows: 64
# After that, wrong pseudo-labels spread and validation accuracy falls.
steps: 32
final_steps: 4

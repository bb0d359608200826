defaults:
  - svhn_quick
  - _self_

encoder:
  input_dropout: 0.2
  dropout: 0.3
threshold: 0.95

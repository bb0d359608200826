defaults:
  - svhn_quick
  - _self_

threshold: 0.95

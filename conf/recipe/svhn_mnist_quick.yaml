defaults:
  - svhn_quick

defaults:
  - basic
  - _self_

fault:
  _target_: faults.Fault
  action: null
  step: 1
  seed: 0
  log: null

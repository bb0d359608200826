defaults:
  - basic
  - _self_

domain_gap:
  _target_: shiftlab.callbacks.domain_gap.DomainGap
  distance_rows: 1000
  picture_rows: 400

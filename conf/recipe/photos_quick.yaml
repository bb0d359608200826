# Fine-tuning has one recipe for every method.
defaults:
  - base
  - plus/photos@_here_
  - _self_

optimizer: {_partial_: true}

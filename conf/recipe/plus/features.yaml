defaults:
  - /recipe/plus/base@_here_
  - _self_

optimizer: {fused: true}

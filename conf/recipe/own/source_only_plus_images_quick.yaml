defaults:
  - /recipe/plus/images@_here_

defaults:
  - /recipe/plus/features@_here_

defaults:
  - /recipe/plus/counts@_here_

defaults:
  - photos_quick
  - plus/budget/photos_paper@_here_

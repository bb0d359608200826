defaults:
  - /recipe/plus/images_paper@_here_

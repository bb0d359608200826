defaults:
  - images_quick

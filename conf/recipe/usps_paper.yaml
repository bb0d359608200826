defaults:
  - images_paper

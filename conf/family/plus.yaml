# @package recipe
# The recipe of atda_plus and source_only_plus, which family=plus gives to any method:
# one file for each kind of data, and one for images on a GPU.
defaults:
  - /recipe/plus@_here_: ${kind}
  - optional /recipe/plus/budget@_here_: ${kind}_${budget}

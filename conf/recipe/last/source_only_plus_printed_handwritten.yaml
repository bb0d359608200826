defaults:
  - /recipe/last/atda_plus_printed_handwritten@_here_

# What make run does. It needs no download.
name: demo
grids:
  - ["scenario=printed_handwritten", "method=atda_plus,source_only_plus", "seed=range(3)"]
  - ["scenario=printed_handwritten", "method=source_only,atda", "seed=range(3)", "diagnostics=full"]

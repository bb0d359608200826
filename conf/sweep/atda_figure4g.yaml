# Read it with shiftlab-report --metric a_distance.
name: atda_figure4g
grids:
  - ["scenario=mnist_mnistm_built", "scenario.test_images=ganin", "method=source_only,dann,atda", "diagnostics=full"]

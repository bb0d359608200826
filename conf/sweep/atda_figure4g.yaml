# shiftlab report --paper atda --figures DIR draws it.
name: atda_figure4g
grids:
  - ["scenario=mnist_mnistm_built", "scenario.test_images=ganin", "method=source_only,dann,atda", "diagnostics=full"]

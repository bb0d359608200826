# shiftlab report --paper atda --figures DIR draws it.
name: atda_figure5
grids:
  - ["scenario=mnist_mnistm_built", "scenario.test_images=ganin", "method=atda", "recipe.steps=100"]

# The MNIST to MNIST-M column of Tables 1 and 2.
name: atda_mnistm
grids:
  - - scenario=mnist_mnistm_built
    - scenario.test_images=ganin
    - method=atda
    - ablation=none,no_bn,no_weight_constraint,stop_target_gradient,stop_labeler_gradient
  - ["scenario=mnist_mnistm_built", "scenario.test_images=ganin", "method=source_only", "ablation=none,no_bn"]
  - ["scenario=mnist_mnistm_built", "scenario.test_images=ganin", "method=adabn,mmd,dann,dsn,knn_ad,target_only"]
  # AdaBN is at its best well before the end of ATDA's schedule.
  - ["scenario=mnist_mnistm_built", "scenario.test_images=ganin", "method=adabn", "recipe.steps=6", "recipe.final_steps=1"]

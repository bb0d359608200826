# Each ingredient left out in turn; report with --metric target_validation_accuracy.
name: atda_plus_ablations
grids:
  - - &images_scenario scenario=mnist_svhn
    - &images_method method=atda_plus
    - &images_rows scenario.validation_rows=2000
    - &images_pretraining recipe.pretrain_iterations=100
    - &images_steps recipe.steps=6
  - [*images_scenario, *images_method, *images_rows, *images_pretraining, *images_steps, "assume.neighbors=false"]
  - [*images_scenario, *images_method, *images_rows, *images_pretraining, *images_steps, "recipe.augmentation.warp=0"]
  - [*images_scenario, *images_method, *images_rows, *images_pretraining, *images_steps, "recipe.augmentation.blur=0", "recipe.augmentation.tone=0", "recipe.augmentation.erase=0"]
  - [*images_scenario, *images_method, *images_rows, *images_pretraining, *images_steps, "recipe.encoder.standard_images=false"]
  - [*images_scenario, *images_method, *images_rows, *images_pretraining, *images_steps, "recipe.statistics_rows=0"]
  - [*images_scenario, *images_method, *images_rows, *images_pretraining, *images_steps, "recipe.averaging=0"]
  - [*images_scenario, *images_method, *images_rows, *images_pretraining, *images_steps, "recipe.even_pools=false"]
  - [*images_scenario, *images_method, *images_rows, *images_pretraining, *images_steps, "recipe.selector.first_share=1", "recipe.selector.last_share=1"]
  - [*images_scenario, *images_method, *images_rows, *images_pretraining, *images_steps, "recipe.optimizer._target_=torch.optim.AdamW", "~recipe.optimizer.momentum"]
  - - &reviews_scenario scenario=amazon_books_dvd,amazon_dvd_kitchen,amazon_kitchen_books,amazon_books_electronics
    - &reviews_method method=atda_plus
    - &reviews_rows scenario.validation_rows=2000
  - [*reviews_scenario, *reviews_method, *reviews_rows, "recipe.encoder.emphasis=0"]
  - [*reviews_scenario, *reviews_method, *reviews_rows, "recipe.encoder.input_dropout=0"]
  - [*reviews_scenario, *reviews_method, *reviews_rows, "recipe.encoder.tf_idf=false"]
  - [*reviews_scenario, *reviews_method, *reviews_rows, "recipe.selector.alignment=0"]

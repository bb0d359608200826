# Targets on which adapting can hurt: no shift, classes of 10:1, and a class that is absent.
name: atda_plus_harm
grids:
  - - scenario=svhn_svhn
    - scenario.imbalance=1,10
    - method=source_only_plus,atda_plus
    - recipe.pretrain_iterations=200
    - recipe.steps=10
  - - scenario=svhn_svhn
    - +scenario.absent_classes=1
    - method=source_only_plus,atda_plus
    - recipe.pretrain_iterations=200
    - recipe.steps=10
  - ["scenario=glob(amazon_*)", "scenario.imbalance=10", "method=source_only_plus,atda_plus"]
  - - scenario=amazon_books_dvd,amazon_dvd_kitchen,amazon_kitchen_electronics,amazon_electronics_books
    - +scenario.absent_classes=1
    - method=source_only_plus,atda_plus
  - ["scenario=amazon_books_dvd", "scenario.target.product=books", "method=source_only_plus,atda_plus"]
  - ["scenario=amazon_kitchen_dvd", "scenario.target.product=kitchen", "method=source_only_plus,atda_plus"]

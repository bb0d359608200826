name: atda_plus_reviews
grids:
  - ["scenario=glob(amazon_*)", "method=source_only_plus,atda_plus", "seed=range(10)"]

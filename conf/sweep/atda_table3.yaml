# The 12 review pairs.
name: atda_table3
grids:
  - ["scenario=glob(amazon_*)", "method=source_only,atda", "seed=range(10)"]

# The other two columns of Table 3.
name: atda_table3_baselines
grids:
  - ["scenario=glob(amazon_*)", "method=dann,vfae", "seed=range(10)"]

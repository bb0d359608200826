# The Transfer Learning Library's protocol, for a GPU. It has not been run.
name: officehome
grids:
  - ["scenario=glob(officehome_*)", "method=source_only,dann,cdan,mcc,shot,fixmatch,atda_plus", "budget=paper", "recipe.steps=29"]

# The Transfer Learning Library's protocol, for a GPU. It has not been run.
name: office31
grids:
  - ["scenario=glob(office31_*)", "method=source_only,dann,cdan,mcc,shot,fixmatch,atda_plus", "budget=paper"]

name: pacs
grids:
  - ["scenario=glob(pacs_*)", "method=source_only,dann,cdan,mcc,shot,fixmatch,atda_plus"]

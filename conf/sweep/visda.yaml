# The Transfer Learning Library's protocol, for a GPU. It has not been run.
# Papers quote the mean of the classes: report with --metric target_test_macro_accuracy.
name: visda
grids:
  - ["scenario=glob(visda_*)", "method=source_only,dann,cdan,mcc,shot,fixmatch,atda_plus", "budget=paper", "recipe.steps=29", "recipe.backbone=timm/resnet101.tv_in1k", "recipe.optimizer.lr=0.002"]

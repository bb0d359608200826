# Every method with the network, augmentation, optimiser and number of updates of atda_plus.
# The held-out source rows are for the selection rules.
name: methods_compared
grids:
  - - scenario=svhn_mnist
    - method=source_only,adabn,self_training,dann,mmd,coral,cdan,mcc,shot,fixmatch,knn_ad,atda,atda_plus,dsn,drcn
    - family=plus
    - scenario.source_validation_rows=1000
    - recipe.pretrain_iterations=300
    - recipe.steps=20
  - - scenario=glob(amazon_*)
    - method=source_only,adabn,self_training,dann,mmd,coral,cdan,mcc,shot,fixmatch,knn_ad,atda,atda_plus,vfae
    - family=plus
    - scenario.source_validation_rows=200
  - - scenario=pacs_photo_art,pacs_photo_cartoon,pacs_photo_sketch,pacs_sketch_photo
    - method=source_only,adabn,self_training,dann,mmd,coral,cdan,mcc,shot,fixmatch,knn_ad,atda,atda_plus
    - family=plus
    - kind=features
    - scenario.source_validation_rows=100

# Four methods at three learning rates, on three kinds of data, for `shiftlab report --rules`.
name: selection_rules
grids:
  - - scenario=printed_handwritten
    - &methods method=dann,mcc,shot,fixmatch
    - family=plus
    - scenario.source_validation_rows=200
    - recipe.optimizer.lr=0.001,0.012,0.1
  - - scenario=amazon_books_kitchen,amazon_electronics_dvd
    - *methods
    - family=plus
    - scenario.source_validation_rows=200
    - recipe.optimizer.lr=0.002,0.015,0.1
  - - scenario=pacs_photo_cartoon,pacs_sketch_photo
    - *methods
    - family=plus
    - kind=features
    - scenario.source_validation_rows=100
    - recipe.optimizer.lr=0.0001,0.001,0.01

# scenario=amazon_<source>_<target>
domains: {books: books, dvd: dvd, electronics: electronics, kitchen: kitchen}

config:
  defaults:
    - override /kind: counts
  assume: {even_classes: true} # the data set was drawn that way
  scenario:
    sources:
      - {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: "${scenario.source_domain}"}
    target: {_target_: shiftlab.datamodules.readers.reviews.Reviews, product: "${scenario.target_domain}"}
    validation_rows: 200

name: later_digits
grids:
  - ["scenario=mnist_usps,usps_mnist", "method=cdan,mcc,shot,mcd,mdd,jan,adda"]

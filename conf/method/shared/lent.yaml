# What family=plus and fine-tuning lend to a method. Under other recipes these are null, and absent.
callbacks:
  regularizers: ${oc.select:recipe.lent.regularizers,null}
  decay: ${oc.select:recipe.lent.decay,null}
  clean_finish: ${oc.select:recipe.lent.clean_finish,null}
  averaging: ${oc.select:recipe.lent.averaging,null}

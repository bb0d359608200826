# What family=plus and fine-tuning lend to a method. Another recipe may have `regularizers` alone.
# What is null is absent from the run.
callbacks:
  regularizers: ${oc.select:recipe.lent.regularizers,${oc.select:recipe.regularizers,null}}
  decay: ${oc.select:recipe.lent.decay,null}
  clean_finish: ${oc.select:recipe.lent.clean_finish,null}
  averaging: ${oc.select:recipe.lent.averaging,null}

"""The default method: co-training of ridge regressions by leave-one-out scores. docs/auto.md explains it.

`estimator` runs five stages, each with one owner:

1. `views` fit a linear model each, to the `inputs` and the `sample` that `training` holds. `ridge` and `descent` are
   their solvers, and `alignment` adds MMDE's coordinates to an encoder's vectors.
2. `stack`, with `calibration`, turns their held-out scores into log-likelihoods. `domain_weights` weighs the sources.
3. `prior` turns stated shares, one of the `quantifiers` and the target's labels into class biases.
4. `co_training` adapts the views to the target.
5. `outcome` sets the `confidence` and the `cascade`, and gathers all into the `predictor`.
"""

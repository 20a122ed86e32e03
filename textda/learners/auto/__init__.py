"""The default method: co-training of ridge regressions by leave-one-out scores. docs/auto.md explains it.

`estimator` runs the steps in this order:

- `training` and `rows` sample the rows and merge copies.
- `views`, with `ridge` and `descent`, fits a regression to each kind of feature.
- `source_model`, with `calibration`, turns their scores into log-likelihoods. `domain_weights` weighs the sources.
- `co_training` adapts to the target, whose class prior one of the `quantifiers` estimates.
- `final_model` sets the confidence, and `cascade` spares the encoder where the words suffice.
"""

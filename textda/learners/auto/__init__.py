"""The default method: co-training of ridge regressions by leave-one-out scores. docs/auto.md explains it.

`estimator` runs the steps. `views` and `ridge` fit one regression to each kind of feature, `calibration` turns their
scores into log-likelihoods, `co_training` adapts them to the target, `quantifiers` estimates its class prior,
`domain_weights` weighs the labelled domains, and `cascade` spares the encoder where the words suffice.
"""

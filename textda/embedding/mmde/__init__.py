"""Maximum mean discrepancy embedding: the estimator, its graph, its semidefinite programme and two solvers."""

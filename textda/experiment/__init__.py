"""Protocol, scores, statistics and parallel runs."""

"""The Stan engine: the posterior sampled by NUTS."""

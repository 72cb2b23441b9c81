"""Train regularized models, and watch them generalize."""

"""Experiments on generated data, where the population is known. One module is one lesson."""

"""Predict from a model's bundle, without torch. The server runs this same code."""

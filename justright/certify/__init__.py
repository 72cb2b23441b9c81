"""Generalization certificates: the rows, the bounds and their verification."""

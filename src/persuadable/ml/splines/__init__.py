"""Adaptive regression splines (MARS) of an amount, in the features and the arm."""

"""Fits, calibrates, evaluates and applies the uplift model."""

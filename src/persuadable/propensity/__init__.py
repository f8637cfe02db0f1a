"""Fits, calibrates, evaluates and applies the purchase propensity model."""

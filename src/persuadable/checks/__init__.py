"""The checks that need a distribution function or a fitted model."""

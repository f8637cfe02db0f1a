"""What the uplift and propensity models share: encoding, predictors and cross-fitting."""

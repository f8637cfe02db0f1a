"""The state that cannot be recomputed: models, sent lists, opt-outs and erasures."""

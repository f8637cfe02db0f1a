"""The `auto` learner: regularised candidates of several forms, blended by cross-fitted loss."""

from persuadable.uplift.learners.auto.ensemble import AutoLearner

__all__ = ["AutoLearner"]

"""Statistics of a randomised experiment, computed from aggregates."""

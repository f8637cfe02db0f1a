"""The simulated shop that builds when no input is set."""

"""Loads each input as a relation with standard column names and types."""

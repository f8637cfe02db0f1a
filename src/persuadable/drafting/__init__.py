"""Drafts the settings of an input from the names and the values of its columns."""

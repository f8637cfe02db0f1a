"""Allocates contacts, estimates their profit, and measures it after they are sent."""

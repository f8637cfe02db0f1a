"""Statistics on arrays and aggregates."""

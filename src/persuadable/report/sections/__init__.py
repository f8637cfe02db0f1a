"""The report's sections. Each limits its rows and figures, so the page size is bounded."""

"""The HTML report and the console summary, both rendered from the exported tables."""

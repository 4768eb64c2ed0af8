"""Plain values in, Vega-Lite specifications out."""

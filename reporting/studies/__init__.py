"""Tables and figures for fitted baselines and validation studies."""

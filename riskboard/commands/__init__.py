"""One module for each `riskboard` command. Heavy imports stay inside functions, so that help is quick."""

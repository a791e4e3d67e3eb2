"""The sweep: a grid of runs, planned together and carried out model by model."""

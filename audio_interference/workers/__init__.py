"""Several engines as one, on Ray. Nothing here is imported without `--workers` or `--ray_address`."""

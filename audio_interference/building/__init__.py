"""Making clips and datasets, for the scripts in `build_dataset/`."""

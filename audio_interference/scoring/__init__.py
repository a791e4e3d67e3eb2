"""From result rows to scores. Nothing here imports inference, NumPy or anything slow."""

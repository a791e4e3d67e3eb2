"""From result rows to grades, and from grades to estimates. Nothing here imports inference or NumPy."""

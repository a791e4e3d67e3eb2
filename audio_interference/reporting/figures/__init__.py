"""The figures. Shapes and line styles carry the meaning, so they read in print and without colour vision."""

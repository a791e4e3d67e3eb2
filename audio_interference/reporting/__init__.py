"""Results as people read them: in a terminal, in tables and figures, and on one HTML page."""

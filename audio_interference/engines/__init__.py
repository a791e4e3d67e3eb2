"""The backends that run models. Each imports its heavy libraries only when it loads."""

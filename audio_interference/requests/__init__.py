"""What a model is asked, and the mitigations that may change it on its way."""

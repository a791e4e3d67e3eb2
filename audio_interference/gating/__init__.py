"""The release check: one model's runs against another's."""

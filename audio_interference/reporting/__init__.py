"""The values of the analysis as sentences, tables, figures and a page. Nothing is decided here."""

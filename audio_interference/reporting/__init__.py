"""From a folder of result files to tables, figures and one HTML page."""

"""All that is decided about a folder of results, as frozen values. The report and the gate only read them."""

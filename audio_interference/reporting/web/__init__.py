"""report.html: a page that works offline."""

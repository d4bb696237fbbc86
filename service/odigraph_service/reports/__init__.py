"""Reports as files: Excel workbooks, and HTML pages that need nothing but a browser."""

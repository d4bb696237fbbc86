"""The command line, the web service and the exporters."""

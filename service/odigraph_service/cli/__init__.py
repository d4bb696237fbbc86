"""The command line. Each command is the `command` of one module, which is imported only when it runs."""

"""Follows sh, batch files and simple PowerShell without running them, for OS commands and for schedulers."""

"""Follows BeanShell, Groovy and Jython without running them. All three are parsed into Python's syntax tree."""

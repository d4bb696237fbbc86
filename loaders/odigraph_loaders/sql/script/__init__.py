"""Cuts a script into statements, and parses its procedural code into a syntax tree. It traces nothing."""

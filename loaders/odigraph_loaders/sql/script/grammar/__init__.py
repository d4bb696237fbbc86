"""Parsers that turn each procedural language into the one tree of `script.tree`."""

"""From the text of one ODI command to a Trace, without executing any of it."""

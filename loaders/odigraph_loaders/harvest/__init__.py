"""From inputs to a stored graph: stage, resolve, trace each object, assemble."""

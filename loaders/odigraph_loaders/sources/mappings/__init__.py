"""12c and 14c mappings, and the component graph that interfaces are also traced through."""

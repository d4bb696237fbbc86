"""Scripts: cutting them into statements, and tracing these in turn."""

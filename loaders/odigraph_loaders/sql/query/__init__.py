"""The scope walk, which resolves every column of a query to its origins in one pass."""

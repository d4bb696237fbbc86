"""Rules that turn what sqlglot cannot parse, or misreads, into something with the same lineage.

A rule looks at the item at an index. It returns what stands in its place and where to go on, or None.
"""

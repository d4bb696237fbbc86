"""The last step before the store: takes out of the graph's texts what is, or may be, a password that nothing marks.

Tracing is over by then, and only texts change, so no edge can be altered or lost.
"""

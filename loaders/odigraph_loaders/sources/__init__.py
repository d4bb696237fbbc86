"""Each folder turns one kind of input into fragments of the graph."""

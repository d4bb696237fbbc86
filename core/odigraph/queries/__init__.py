"""Questions about a graph, each written once against a Snapshot."""

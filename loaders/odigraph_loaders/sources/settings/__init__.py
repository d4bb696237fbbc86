"""What odigraph.toml adds to the graph: flows, consumers, owners and tags."""

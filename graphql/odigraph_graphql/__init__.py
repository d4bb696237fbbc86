"""The GraphQL schema over a stored graph."""

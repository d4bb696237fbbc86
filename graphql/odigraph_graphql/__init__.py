"""The GraphQL schema: a thin, read-only layer over the core's questions."""

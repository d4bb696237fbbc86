"""The HTTP service: REST, GraphQL and the web page, in one read-only FastAPI app."""

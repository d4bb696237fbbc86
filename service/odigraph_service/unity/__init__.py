"""Unity Catalog: the report of a comparison, and publishing what still runs in ODI."""

"""The database's own objects, from scripts: tables, views, synonyms, links and stored code."""

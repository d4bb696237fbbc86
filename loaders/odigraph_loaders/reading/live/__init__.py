"""Reads ODI's repository from its database."""

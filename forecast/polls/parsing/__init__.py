"""Parsers from bytes to tables of text, and from text cells to typed values."""

"""Polls: parsing, validation, deduplication, selection and the ledger."""

"""The forecast report, its JSON and CSV schema, and the publish checks."""

"""History records, their migrations, and git."""

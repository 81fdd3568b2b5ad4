"""The pages and the output directory."""

"""The economy, presidential approval and other polling averages."""

"""The Kalman engine: the exact posterior by linear algebra."""

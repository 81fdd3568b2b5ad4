"""The election-day prior: the national share, state leans and their covariance."""

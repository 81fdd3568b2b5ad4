"""The facts of an election: its units, calendar, nominees and past results."""

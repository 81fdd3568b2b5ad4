"""Optional corrections that assume polls will err somewhat as they did in the previous election."""

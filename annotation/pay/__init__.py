"""How people end, what they are due, and paying it."""

"""What each action would have paid on each row of a table of choices."""

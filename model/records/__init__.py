"""What a population records as it runs, and the tables that are made from it."""

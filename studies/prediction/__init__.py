"""What theory predicts of a scenario."""

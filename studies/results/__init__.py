"""Results, and their folders on disk."""

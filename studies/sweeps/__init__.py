"""Sweeps that stream to disk, resume, and run on local cores or on a cluster."""

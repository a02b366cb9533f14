"""How trials are run: the trial cycle, tiles of organisms, and the compiled loop."""

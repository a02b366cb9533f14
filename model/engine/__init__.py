"""The trial cycle, and the state of the organisms that go through it."""

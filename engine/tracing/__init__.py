"""Tracing: a method in NumPy is run once on symbols, and what it did is written as a `Step`.

The symbols are those of two organisms, so NumPy itself does all broadcasting and indexing, and an
operation that mixes organisms is seen. `scalars`, `arrays` and `functions` record the arithmetic,
`batch` and `outside` give the method its arguments, `source` writes the loop, and `methods` keeps
the result.
"""

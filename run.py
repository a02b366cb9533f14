"""`python run.py ARGS` is `thorndike ARGS`. With no arguments it runs Zhang's Fig. 3."""

import sys

from thorndike.cli import main

if __name__ == "__main__":
    main(sys.argv[1:] or ["run", "zhang-fig3"])

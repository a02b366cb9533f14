"""`python server.py ARGS` is `thorndike serve ARGS`."""

import sys

from thorndike.cli import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])

"""`python -m scream_ros` is `scream-ros`, under a chosen interpreter."""

import sys

from scream_ros.cli.main import main

if __name__ == "__main__":
    sys.exit(main())

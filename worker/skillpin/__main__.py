"""Runs the command line for `python -m skillpin`."""

from skillpin.cli.main import main

if __name__ == "__main__":
    main()

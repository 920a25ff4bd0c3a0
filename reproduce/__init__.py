"""One command for each published number: `python -m reproduce --help`."""

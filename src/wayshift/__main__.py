"""`python -m wayshift`."""

from wayshift.cli import main

if __name__ == "__main__":
    main()

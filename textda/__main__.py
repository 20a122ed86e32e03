"""`python -m textda` runs the `textda` command."""

from textda.cli.app import main

if __name__ == "__main__":
    main()

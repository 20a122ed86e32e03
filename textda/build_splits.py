"""`python -m textda.build_splits`."""

if __name__ == "__main__":
    from textda.cli.app import run_command
    from textda.cli.splits import build_splits

    run_command(build_splits)

import sys


def main() -> None:
    try:
        from seedgate import cli
    except KeyboardInterrupt:  # the imports take long enough to be interrupted
        sys.exit(130)
    cli.main()


if __name__ == "__main__":
    main()

import sys

from seedgate import startup


def main() -> None:
    startup.prefer_our_packages()
    try:
        with startup.gc_paused():
            from seedgate import cli
            from seedgate.cli import registry

            for name in registry.COMMANDS.keys() & sys.argv[1:2]:
                registry.load(name)
    except KeyboardInterrupt:  # the imports take long enough to be interrupted
        sys.exit(130)
    cli.main()


if __name__ == "__main__":
    main()

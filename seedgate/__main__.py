import sys

from seedgate import collector, shadowing


def main() -> None:
    shadowing.prefer_our_packages()
    try:
        with collector.paused():
            from seedgate import cli
            from seedgate.cli import registry

            for name in registry.COMMANDS.keys() & sys.argv[1:2]:
                registry.load(name)
    except KeyboardInterrupt:  # the imports take long enough to be interrupted
        sys.exit(130)
    cli.main()


if __name__ == "__main__":
    main()

import gc
import sys


def main() -> None:
    gc.disable()  # what the imports build stays for good, and scanning it for garbage would slow every command
    try:
        from seedgate import cli
        from seedgate.cli import registry

        for name in registry.COMMANDS.keys() & sys.argv[1:2]:
            registry.load(name)
    except KeyboardInterrupt:  # the imports take long enough to be interrupted
        sys.exit(130)
    gc.freeze()
    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()

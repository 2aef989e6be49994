from seedgate.cli import main

main()

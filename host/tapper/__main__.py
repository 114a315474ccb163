from tapper.cli import main

main()

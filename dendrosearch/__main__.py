from dendrosearch.cli import main

main()

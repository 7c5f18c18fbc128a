from enricher.cli.main import main

main()

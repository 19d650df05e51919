from oncostrata.orchestration.cli.main import main

main()

from pursuit_mesa.cli.main import main

main()

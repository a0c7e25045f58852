from lookalike.cli.main import main

main(prog_name="lookalike")

from apc.cli import main

main(prog_name="apc")

from hil.cli import main

main(prog_name="hil")

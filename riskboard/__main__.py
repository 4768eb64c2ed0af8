from riskboard.cli import main

main(prog_name="riskboard")

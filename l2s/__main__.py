from l2s.cli import run

run()

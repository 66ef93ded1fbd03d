from l2s.cli import main

main()

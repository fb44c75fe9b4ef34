from facelatch.cli import main

main()

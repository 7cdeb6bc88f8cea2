from lmkbook.cli import main

main()

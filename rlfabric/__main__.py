from rlfabric.cli import main

main()

from howhard.cli import main

main()

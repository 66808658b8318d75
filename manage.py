#!/usr/bin/env python
from howhard.cli import main

if __name__ == "__main__":
    main()

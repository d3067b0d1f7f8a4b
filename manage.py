#!/usr/bin/env python
from sitemonitor.cli import main

if __name__ == "__main__":
    main()

import sys

from layercheck.cli.main import main

sys.exit(main())

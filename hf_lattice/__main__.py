import sys

from hf_lattice.cli.main import main

sys.exit(main())

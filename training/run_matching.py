"""`hf-lattice train match` as a script, for `torchrun` and `accelerate launch`."""

import sys

from hf_lattice.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", "match", *sys.argv[1:]]))

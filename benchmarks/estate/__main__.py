import argparse
from pathlib import Path

from benchmarks.estate import write_estate

parser = argparse.ArgumentParser(description="Writes a seeded estate.")
parser.add_argument("folder", type=Path)
parser.add_argument("models", type=int)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--edited", action="store_true", help="change the logic of one column")
write_estate(**vars(parser.parse_args()))

import sys
from pathlib import Path

# The installer is run from the clone, and is no part of the package.
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "deploy"))

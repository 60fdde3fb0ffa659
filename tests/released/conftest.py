import sys
from pathlib import Path

# The pickles name `released_inputs` as a top-level module.
sys.path.append(str(Path(__file__).parent))

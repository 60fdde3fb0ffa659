from .api import attack as attack
from .calibration.api import calibrate as calibrate

from .api import attack as attack
from .calibration.api import calibrate as calibrate
from .hardening.api import harden as harden
from .hardening.scikit_learn.sampler import AttackSampler as AttackSampler

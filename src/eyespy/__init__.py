"""A PsychoPy and EyeLink experiment runtime, and its offline analysis.

The functions listed in __init__.pyi are imported when they are first used.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

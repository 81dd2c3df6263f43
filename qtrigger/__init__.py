"""From collider events to bit-exact, calibrated Level-1 trigger firmware. docs/python.md describes the public names.

__init__.pyi lists them. Each is imported on first use, since some take seconds to load.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""From collider events to bit-exact, calibrated Level-1 trigger firmware. docs/python.md describes the public names.

__init__.pyi lists them. Each is imported on first use, since some take seconds to load.
"""

import lazy_loader

from qtrigger.core.caches import place_compiled_code
from qtrigger.core.keywords import checking_keywords

place_compiled_code()
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    found = _load(name)
    if not isinstance(found, type):
        found = checking_keywords(found)
        # A process pool sends a function as the place where it is found.
        found.__module__ = __name__
    globals()[name] = found
    return found

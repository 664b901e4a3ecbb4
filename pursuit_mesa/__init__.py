"""A laboratory for how the order of replayed experience shapes a team of learners.

The public names are listed in `__init__.pyi` and imported on first use, so that `pursuit --help` is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

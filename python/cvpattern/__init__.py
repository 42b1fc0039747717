"""Find what repeats in a set of images: no query, labels, training or GPU.

Start with :func:`discover`. The public names are listed in ``__init__.pyi`` and imported on first
use, so that ``import cvpattern`` costs next to nothing.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

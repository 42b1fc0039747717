from . import hierarchy as hierarchy
from . import layout as layout
from . import motions as motions
from . import pairs as pairs
from . import pruning as pruning
from . import routing as routing
from . import search as search
from . import verified as verified

from . import hierarchy as hierarchy
from . import neighbours as neighbours
from . import plot as plot
from . import pruning as pruning
from .collection import Collection as Collection
from .discovery import discover as discover
from .features import Features as Features
from .features.extraction import extract as extract
from .methods.coset_graph import CosetGraph as CosetGraph
from .methods.coset_graph import cosets as cosets
from .motions import group_matches as group_matches
from .pruning import prune as prune
from .reading import SkippedImageWarning as SkippedImageWarning
from .reading import UnreadableImageError as UnreadableImageError
from .results.loading import load as load
from .results.model import Duplicates as Duplicates
from .results.model import ImageInfo as ImageInfo
from .results.model import Instance as Instance
from .results.model import Link as Link
from .results.model import Match as Match
from .results.model import Pattern as Pattern
from .results.model import Result as Result
from .results.model import Skipped as Skipped

__version__: str

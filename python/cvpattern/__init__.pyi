from . import hierarchy as hierarchy
from . import neighbours as neighbours
from . import plot as plot
from . import pruning as pruning
from .collection import Collection as Collection
from .coset_graph import CosetGraph as CosetGraph
from .coset_graph import cosets as cosets
from .discovery import discover as discover
from .extraction import extract as extract
from .features import Features as Features
from .motions import group_matches as group_matches
from .pruning import prune as prune
from .reading import SkippedImageWarning as SkippedImageWarning
from .reading import UnreadableImageError as UnreadableImageError
from .result import ImageInfo as ImageInfo
from .result import Instance as Instance
from .result import Link as Link
from .result import Pattern as Pattern
from .result import Result as Result
from .result import Skipped as Skipped
from .result_file import load as load

__version__: str

"""Options of the default method."""

from dataclasses import dataclass, field

from .._util.checks import check_flag


@dataclass(frozen=True, kw_only=True)
class VerifiedOptions:
    mirror: bool = field(default=True, metadata={"help": "Find mirrored copies."})
    negatives: bool = field(
        default=False, metadata={"help": "Find copies with inverted intensity."}
    )
    within_image: bool | None = field(
        default=None,
        metadata={"help": "Report repeats inside one photograph or panel. On for a single image."},
    )

    def __post_init__(self) -> None:
        check_flag("mirror", self.mirror)
        check_flag("negatives", self.negatives)
        if self.within_image is not None:
            check_flag("within_image", self.within_image)

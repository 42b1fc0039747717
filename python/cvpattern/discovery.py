"""The main entry point."""

from dataclasses import asdict
from importlib import import_module

from .execution import Progress, Runner
from .extraction import extract
from .features import Features
from .options import method_options
from .reading import Inputs, gather
from .result import ImageInfo, Result


def discover(
    images: Inputs,
    *,
    method: str = "verified",
    against: Inputs | None = None,
    detail: str = "default",
    masks: object = None,
    strict: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Result:
    settings = method_options(method, options)
    runner = Runner(threads, progress)
    sources = gather(images)
    features = list(
        runner.map(
            "Reading",
            lambda s: s if isinstance(s, Features) else extract(s.content),
            sources,
            len(sources),
        )
    )
    module = import_module(f"cvpattern.methods.{method.replace('-', '_')}")
    found = module.run(features, settings, runner.threads)
    infos = tuple(
        ImageInfo(
            path=s.name or f"features {i}",
            width=f.size[0],
            height=f.size[1],
            features=len(f),
            source=None if s is f else s,
        )
        for i, (s, f) in enumerate(zip(sources, features, strict=True))
    )
    return Result(
        images=infos,
        patterns=found.patterns,
        links=found.links,
        method=method,
        options=asdict(settings),
        details=found.details,
    )

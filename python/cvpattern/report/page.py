"""The report's page."""

from collections import Counter
from functools import cache
from importlib.resources import files

import jinja2

from .. import __version__
from .._util.text import count
from ..results.labels import unseen_panels
from ..results.model import Result
from .data import page_data
from .folder import Folder
from .names import Names
from .pictures import Pictures

_STYLES = "report viewer sheets"
_SCRIPTS = (  # in running order
    "common figures pose verdicts decisions route zoom tones compare gallery viewer "
    "files filters lists sheets progress review transfer keys start"
)


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cvpattern.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["counted"] = count
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(name)


def render(result: Result, pictures: list[Pictures], folder: Folder, files_first: bool) -> str:
    names = Names(result)
    data = page_data(result, pictures, names)
    images = data["images"]
    lists = ["leaks", "duplicates"] if result.status else ["duplicates", "leaks"]
    whole = result.method == "whole-image"
    first = [tab for tab in lists if data[tab] and (files_first or not result.patterns)]
    data["home"] = next(iter(first), "images" if whole else "patterns")
    static = files(__package__) / "static"

    def joined(names: str, suffix: str) -> str:
        parts = ((static / f"{name}.{suffix}").read_bytes() for name in names.split())
        return folder.add(f"report.{suffix}", b"\n".join(parts))

    return template("index.html").render(
        result=result,
        whole=whole,
        version=__version__,
        subject=names.subject,
        instances=sum(len(pattern.instances) for pattern in result.patterns),
        status=Counter(result.status.values()),
        unmatchable=[image for image in images if image["status"] == "unmatchable"],
        unseen=[
            {"name": shown["name"], "where": where}
            for shown, image in zip(images, result.images, strict=True)
            for where in unseen_panels(image)
        ],
        unshown=[image for image in images if image["problem"]],
        skipped=[
            {"name": name, "reason": names.discreet(each.reason)}
            for name, each in zip(names.skipped, result.skipped, strict=True)
        ],
        options={name: names.discreet(str(value)) for name, value in result.options.items()},
        data=data,
        stylesheet=joined(_STYLES, "css"),
        script=joined(_SCRIPTS, "js"),
    )

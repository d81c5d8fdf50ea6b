"""Streaming XML parsing, with entities, DTDs and network access disabled."""

from collections.abc import Iterator
from typing import IO, Any

lazy from lxml import etree

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _


def iterate_xml(
    stream: IO[bytes], name: str, events: tuple[str, ...], tag: str | None = None
) -> Iterator[tuple[str, Any]]:
    """Yield the (event, element) pairs of `stream`. `name` is the file name for messages."""
    pairs = etree.iterparse(
        stream,
        events=events,
        tag=tag,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for event, element in pairs:
            # An unresolved entity would silently truncate the value that contains it.
            dtd = element.getroottree().docinfo.internalDTD
            if dtd is not None and dtd.entities():
                raise InputError(
                    _(
                        "{name} declares XML entities, which are not read. Save it without them.",
                        name=name,
                    )
                )
            yield event, element
            break
        yield from pairs
    except etree.XMLSyntaxError as error:
        raise InputError(
            _(
                "{name} could not be read: line {line} is not valid XML. Download or save it "
                "again.",
                name=name,
                line=str(max(error.lineno or 1, 1)),
            )
        ) from error


def get_local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2]


def release_element(element: Any) -> None:
    """Free a completely parsed `element` and its preceding siblings."""
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]

"""Read XML as leniently as ROS does.

ROS parses a URDF with TinyXML-2. That knows no namespaces, and lets pass `--` in a comment, a bare
`&` and blank lines before the declaration, all of which a conforming parser refuses. Python's HTML
tokeniser is just as lenient, so it is used here, and the nesting is checked on top of it.
"""

import codecs
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, TreeBuilder

from scream_ros.errors import ScreamError


def parse(data: bytes) -> Element:
    """Return an element whose children are the document's top-level elements."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    if "\0" in text:
        raise ScreamError("not XML: it is a binary file")
    return _Parser().read(text)


class _Parser(HTMLParser):
    CDATA_CONTENT_ELEMENTS = RCDATA_CONTENT_ELEMENTS = ()  # type: ignore  # Gazebo has a <script>

    def read(self, text: str) -> Element:
        self._tree = TreeBuilder()
        self._open: list[tuple[str, int]] = []  # names, and the lines where they start
        document = self._tree.start("document", {})
        try:
            self.feed(text)
        except AssertionError as error:  # how the tokeniser refuses a broken `<![`
            raise ScreamError(f"not XML: line {self.getpos()[0]}: {error}") from error
        if self._open:
            raise ScreamError("not XML: <{}> of line {} is never closed".format(*self._open[-1]))
        return document

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes, line = {name: value or "" for name, value in attrs}, self.getpos()[0]
        if len(attributes) < len(attrs):
            raise ScreamError(f"not XML: line {line}: <{tag}> has the same attribute twice")
        as_written = (self.get_starttag_text() or "")[1 : 1 + len(tag)]  # `tag` is in lower case
        self._open.append((as_written, line))
        self._tree.start(as_written, attributes)

    def handle_endtag(self, tag: str) -> None:
        name, line = self._open.pop() if self._open else ("", 0)
        if name.lower() != tag:
            wanted = f"<{name}> of line {line} is still open" if name else "nothing is open"
            raise ScreamError(f"not XML: line {self.getpos()[0]} closes <{tag}>, but {wanted}")
        self._tree.end(name)

    def handle_data(self, data: str) -> None:
        self._tree.data(data)

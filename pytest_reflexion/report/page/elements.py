"""The page is built as a tree, so that text can never become markup."""

from xml.etree.ElementTree import Element

from pytest_reflexion.report.view import plain

Child = Element | str | None


def tag(name: str, /, *children: Child, **attributes: object) -> Element:
    """`name` may carry classes, as in "p.note.faint". None among the children is left out."""
    kind, *classes = name.split(".")
    element = Element(kind, {k.replace("_", "-"): plain(str(v)) for k, v in attributes.items()})
    if classes:
        element.set("class", " ".join(classes))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + plain(child)
        elif child:
            element.text = (element.text or "") + plain(child)
    return element


def section(title: str, *children: Child) -> Element | None:
    if all(child is None for child in children):
        return None
    return tag("section", tag("h2", title), *children)

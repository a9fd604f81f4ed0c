"""Build docs/reference/api.md from the docstrings: `python docs/scripts/reference.py`."""

import functools
import inspect
import re
from pathlib import Path

import regretless as rl

PAGE = Path(__file__).parents[1] / "reference" / "api.md"
SECTIONS = {
    "bandits": "Bandits",
    "simulation": "Simulation",
    "studies": "Studies",
    "convex": "Convex learners and experts",
    "sequential": "Combining, portfolios and training",
    "files": "Logs",
    "inference": "Inference",
    "live": "Live experiments",
    "base": "Saving",
}


def call(name, function):
    """How `function` is called, with defaults but no annotations."""
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    spelled = str(inspect.Signature(parameters))
    return name + re.sub(r"<[^<>]* at 0x\w+>", "...", spelled)


def markdown(docstring):
    """Argument lists become bullets, and examples become code."""
    paragraphs = []
    for paragraph in re.split(r"\n\n(?! )", docstring):
        heading, _, body = paragraph.partition("\n")
        if paragraph.startswith(">>>"):
            paragraphs.append(f"```pycon\n{paragraph}\n```")
        elif heading in ("Args:", "Attributes:", "Raises:", "Returns:"):
            items = re.sub(r"^    ([\w*, ]+):", r"- `\1`:", body, flags=re.MULTILINE)
            paragraphs.append(f"{heading}\n\n" + re.sub(r"\n {4,}", "\n  ", items))
        else:
            paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


def members(cls):
    """Its documented methods and properties, but not those of another public class."""
    for name in dir(cls):
        owner = next(base for base in cls.__mro__ if name in vars(base))
        if name[0] == "_" or name == "blocks" or not owner.__module__.startswith("regretless"):
            continue
        if owner is not cls and (owner.__name__ in rl.__all__ or owner.__name__ == "Settings"):
            continue
        member = getattr(cls, name)
        is_property = isinstance(member, property | functools.cached_property)
        if (is_property or inspect.isroutine(member)) and member.__doc__:
            summary = " ".join(inspect.cleandoc(member.__doc__).split("\n\n")[0].split())
            yield f"- `.{name if is_property else call(name, member)}`: {summary}"


def entry(name):
    thing = getattr(rl, name)
    is_error = inspect.isclass(thing) and issubclass(thing, Exception)
    usage = f"A kind of `{thing.__base__.__name__}`." if is_error else f"`{call(name, thing)}`"
    parts = [f"### {name}", usage, markdown(inspect.getdoc(thing))]
    if inspect.isclass(thing) and (lines := list(members(thing))):
        parts += ["Members:", "\n".join(lines)]
    return "\n\n".join(parts)


def page():
    parts = ["# Python reference", "Built from the docstrings by `docs/scripts/reference.py`."]
    for package, title in SECTIONS.items():
        names = [
            name for name in rl.__all__ if getattr(rl, name).__module__.split(".")[1] == package
        ]
        links = ", ".join(f"[{name}](#{name.lower()})" for name in names)
        parts += [f"## {title}", links, *map(entry, names)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

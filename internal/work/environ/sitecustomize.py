"""Makes Python import from muster's worktree what it would import from the checkout.

Python runs this after the .pth files, so every editable install is in place by then.
It imports little, since each start of any Python 3 pays for it.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Optional, Sequence

    from _typeshed.importlib import MetaPathFinderProtocol, PathEntryFinderProtocol

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "folders"), "rb") as file:
    CHECKOUT, WORKTREE, HELPERS, *HOME = [os.path.realpath(os.fsdecode(name)) for name in file.read().split(b"\0")]

# Paths that start like these stay, even inside the checkout. An interpreter there keeps its library.
STAYING = tuple(
    [WORKTREE + "/", HELPERS + "/"]
    + [home + "/." for home in HOME]
    + [os.path.realpath(os.path.dirname(os.__file__)) + "/"]
)


def moved(path: str) -> "Optional[str]":
    """Returns the worktree's place for a path of the checkout, or None for any other."""
    if not os.path.isabs(path) or "/site-packages/" in path + "/":
        return None
    real = os.path.realpath(path) + "/"
    if not real.startswith(CHECKOUT + "/") or real.startswith(STAYING):
        return None
    return WORKTREE + real[len(CHECKOUT) : -1]


class Nothing:
    """Finds no module, for a folder that the worktree lacks."""

    def find_spec(self, name: str, target: "Optional[ModuleType]" = None) -> None:
        return None


def path_hook(entry: str) -> "PathEntryFinderProtocol":
    """Covers folders that join a search later, such as those of a namespace package."""
    folder = moved(entry)
    if folder is None:
        raise ImportError(entry)
    for hook in sys.path_hooks:
        try:
            return hook(folder)
        except ImportError:
            pass
    return Nothing()


def moved_spec(spec: "Optional[ModuleSpec]") -> "Optional[ModuleSpec]":
    origin = spec and spec.origin and moved(spec.origin)
    if not spec or not origin:
        return spec
    module = os.path.dirname(origin) if spec.submodule_search_locations else origin
    folder, name = os.path.split(module)
    if name.partition(".")[0] == spec.name.rpartition(".")[2]:
        # Searched for anew, since the branch may have made a package of a module.
        return PathFinder.find_spec(spec.name, [folder])
    from importlib.util import spec_from_file_location

    return spec_from_file_location(spec.name, origin) if os.path.exists(origin) else None


def redirect(finder: "MetaPathFinderProtocol") -> None:
    """Changes a finder in place, since its owner may look for it in sys.meta_path."""
    find = finder.find_spec

    def find_spec(
        name: str, path: "Optional[Sequence[str]]" = None, target: "Optional[ModuleType]" = None
    ) -> "Optional[ModuleSpec]":
        return moved_spec(find(name, path, target))

    setattr(finder, "find_spec", staticmethod(find_spec) if isinstance(finder, type) else find_spec)


def source_of(entry: str) -> str:
    """Sees through the folder of links that a strict editable install of setuptools makes."""
    if os.path.basename(entry).startswith("__editable__."):
        for folder, _, names in os.walk(entry):
            for link in [os.path.join(folder, name) for name in names]:
                target, inside = os.path.realpath(link), link[len(entry) :]
                if os.path.islink(link) and target.endswith(inside):
                    return target[: -len(inside)]
    return entry


def install() -> None:
    for i, entry in enumerate(list(sys.path)):
        folder = moved(source_of(entry))
        if folder is None:
            continue
        sys.path[i] = folder
        # `setup.py develop` keeps its metadata beside the source. The hook lets no import through.
        if os.path.isdir(entry) and any(name.endswith(".egg-info") for name in os.listdir(entry)):
            sys.path.append(entry)
    for entry in [entry for entry in sys.path_importer_cache if moved(entry)]:
        del sys.path_importer_cache[entry]
    sys.path_hooks.insert(0, path_hook)
    for finder in sys.meta_path:
        if not getattr(finder, "__module__", "").startswith("_frozen_importlib"):
            try:
                redirect(finder)
            except (AttributeError, TypeError):
                pass  # It is too old to have find_spec, or written in C.


def chain() -> None:
    """Runs the sitecustomize that this one hides, and leaves it in its place."""
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


install()
chain()

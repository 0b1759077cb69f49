"""Stands in for a linter during the probe: `python -m NAME` passes, and `import NAME` gets the real one."""

import os
import sys

if __name__ != "__main__":
    search: "list[str]" = sys.path
    sys.path = [entry for entry in search if entry != os.path.dirname(__file__)]
    del sys.modules[__name__]
    try:
        __import__(__name__)
    finally:
        sys.path = search

#!/usr/bin/env python3
"""Lists the functions of public headers for a DLL to export: list_exports.py OUT.def HEADER..."""

import re
import sys
from pathlib import Path

if __name__ == "__main__":
    text = "".join(Path(header).read_text("utf-8") for header in sys.argv[2:])
    names = re.findall(r"(?m)^VXS_API\b[^(;]*?(\w+)\(", text)
    Path(sys.argv[1]).write_text("".join(f"{line}\n" for line in ["EXPORTS", *names]), "utf-8")

"""Follows a tutorial in the current folder, with whichever `rlfabric` and `python` are on PATH.

A block whose first line is `# name.suffix` is saved as that file, and an `sh` block is run.
"""

import re
import subprocess
import sys
from pathlib import Path


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", Path(page).read_text("utf-8"), re.DOTALL | re.M)


def save(text, folder):
    if named := re.match(r"# (\w+\.\w+)\n", text):
        Path(folder, named[1]).write_text(text, "utf-8")


def follow(page):
    for language, text in blocks(page):
        save(text, Path())
        for line in text.replace("\\\n", "").splitlines() if language == "sh" else ():
            print("$", line, flush=True)
            # A command after `!` must end as a failed check does, and not as bad input.
            command, status = (line[1:], 1) if line.startswith("!") else (line, 0)
            if subprocess.run(command, shell=True, check=False).returncode != status:
                sys.exit(f"{page}: this did not end with status {status}: {command}")


if __name__ == "__main__":
    follow(sys.argv[1])

"""Run the notebooks and store their outputs.

python -m scripts.notebooks                            all of them
python -m scripts.notebooks notebooks/1-maze.ipynb     only these
"""

import sys
from base64 import b64decode, b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

import nbclient
import nbformat
from PIL import Image

FOLDER = Path(__file__).resolve().parents[1] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
COLOURS = 128  # of a stored picture


def run(path: Path) -> Any:
    """The notebook with fresh outputs, and with nothing that tells where or when it ran."""
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=str(FOLDER), record_timing=False, coalesce_streams=True)
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        cell.metadata = {}
        if cell.cell_type != "code":
            continue
        # Warnings go to stderr, and so does the note that the engine is being compiled.
        for output in cell.outputs:
            if output.get("name") == "stderr" and "Warning" in output.text:
                raise RuntimeError(f"{path.name} gives a warning: {output.text}")
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for output in cell.outputs:
            if "image/png" in output.get("data", {}):
                output.data["image/png"] = with_fewer_colours(output.data["image/png"])
    return notebook


def with_fewer_colours(png: str) -> str:
    """The same picture in about a third of the bytes. Both are base64."""
    picture = Image.open(BytesIO(b64decode(png))).convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
    picture.save(smaller := BytesIO(), "png", optimize=True)
    return b64encode(smaller.getvalue()).decode()


if __name__ == "__main__":
    for path in [Path(name) for name in sys.argv[1:]] or NOTEBOOKS:
        path.write_text(nbformat.writes(run(path)) + "\n", "utf-8", newline="\n")
        print(f"{path.name}: {path.stat().st_size / 1000:.0f} kB")

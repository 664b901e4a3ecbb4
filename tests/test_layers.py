import re
from pathlib import Path

import pursuit_mesa

LAYERS = "support | game | engine figures | simulation learning files maze | experiments | dashboard env | cli"


def test_each_layer_imports_only_from_those_below():
    rank = {name: place for place, layer in enumerate(LAYERS.split("|")) for name in layer.split()}
    root = Path(pursuit_mesa.__file__).parent
    imports = {
        (path.relative_to(root).parts[0].removesuffix(".py"), imported)
        for path in root.rglob("[!_]*.py")
        for imported in re.findall(r"from pursuit_mesa\.(\w+)", path.read_text("utf-8"))
    }
    assert ("learning", "engine") in imports
    assert [(layer, other) for layer, other in imports if layer != other and rank[other] >= rank[layer]] == []

"""Finds import cycles between the modules of the workspace's crates.

Siblings must import in one direction, where a module stands for itself and all that is inside it. A path counts for
the module that defines the item, not for one that re-exports it. Test code is left out.
"""

import itertools
import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ModulePath = tuple[str, ...]

COMMENT_OR_LITERAL = re.compile(
    r'//[^\n]*|r(#+)".*?"\1|\'(?:\\.|[^\\\'])\'|"(?:\\.|[^"\\])*"', re.DOTALL
)
INLINE_TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{.*", re.DOTALL)
USE = re.compile(r"\buse\s+([^;]+);")
INLINE_PATH = re.compile(r"\b(?:crate|super)(?:::\w+)+")


def expand(tree: str) -> Iterator[tuple[ModulePath, str]]:
    """Yields each path of a use tree such as `a::{b, c::d as e}`, with the name that it gets."""
    prefixes: list[ModulePath] = [()]
    path: ModulePath = ()
    alias = ""
    for token in [*re.findall(r"as \w+|\w+|[{},*]", tree), ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = ()
        elif token in ",}":
            if path:
                whole = prefixes[-1] + tuple(part for part in path if part != "self")
                yield whole, alias or whole[-1]
            path, alias = (), ""
            if token == "}":
                prefixes.pop()
        elif token.startswith("as "):
            alias = token.removeprefix("as ")
        else:
            path += (token,)


class Crate:
    def __init__(self, source: Path) -> None:
        self.code: dict[ModulePath, str] = {}
        for file in sorted(source.rglob("*.rs")):
            module = file.relative_to(source).with_suffix("").parts
            if "tests" not in module and module != ("main",):
                code = INLINE_TESTS.sub(
                    "", COMMENT_OR_LITERAL.sub("", file.read_text())
                )
                self.code[module[:-1] if module[-1] in ("lib", "mod") else module] = (
                    code
                )

    def uses(self, module: ModulePath) -> Iterator[tuple[ModulePath, str]]:
        for tree in USE.findall(self.code[module]):
            yield from expand(tree)

    def owner(
        self, module: ModulePath, path: ModulePath, depth: int = 0
    ) -> ModulePath | None:
        """The module that defines what `path` names in `module`; None for another crate's."""
        if path[0] not in ("crate", "super") and (*module, path[0]) not in self.code:
            return None
        for index, part in enumerate(path):
            if part == "crate":
                module = ()
            elif part == "super":
                module = module[:-1]
            elif (*module, part) in self.code:
                module = (*module, part)
            else:
                return self.definer(module, path[index:], depth)
        return module

    def definer(
        self, module: ModulePath, rest: ModulePath, depth: int
    ) -> ModulePath | None:
        """Follows a re-export, if `module` has the item only through one."""
        for path, name in self.uses(module):
            if name == rest[0] and depth < len(self.code):
                return self.owner(module, path + rest[1:], depth + 1)
        return module

    def imports(self, module: ModulePath) -> set[ModulePath]:
        inline = INLINE_PATH.findall(USE.sub("", self.code[module]))
        paths = [path for path, _ in self.uses(module)] + [
            tuple(path.split("::")) for path in inline
        ]
        return {
            owner for path in paths if (owner := self.owner(module, path)) is not None
        }

    def cycle(self) -> list[str]:
        """The imports that make up one cycle, if there is any."""
        reasons: dict[ModulePath, dict[ModulePath, str]] = {}
        for module in self.code:
            for imported in sorted(self.imports(module)):
                fork = next(
                    (i + 1 for i, (a, b) in enumerate(zip(module, imported)) if a != b),
                    None,
                )
                if fork:
                    reason = f"{'::'.join(module)} imports {'::'.join(imported)}"
                    reasons.setdefault(module[:fork], {}).setdefault(
                        imported[:fork], reason
                    )
        try:
            TopologicalSorter(reasons).prepare()
        except CycleError as error:
            ring = error.args[1]
            return [
                reasons[importer][imported]
                for imported, importer in itertools.pairwise(ring)
            ]
        return []


def main(root: Path) -> int:
    sources = [root / "src", *root.glob("*/src"), *root.glob("[!t]*/*/src")]
    cycles = {source: cycle for source in sources if (cycle := Crate(source).cycle())}
    for source, cycle in cycles.items():
        print(f"{source.relative_to(root)} has an import cycle:", *cycle, sep="\n  ")
    return 1 if cycles else 0


if __name__ == "__main__":
    sys.exit(main(Path(__file__).resolve().parents[2]))

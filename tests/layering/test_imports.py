import tempfile
import unittest
from pathlib import Path

from imports import Crate


def cycle(**modules):
    with tempfile.TemporaryDirectory() as folder:
        for name, code in modules.items():
            file = Path(folder, name.replace("__", "/") + ".rs")
            file.parent.mkdir(exist_ok=True)
            file.write_text(code)
        return sorted(Crate(Path(folder)).cycle())


class Cycles(unittest.TestCase):
    def test_siblings_that_import_each_other_are_a_cycle(self):
        found = cycle(
            lib="", a="use crate::{b::B, c};", b="fn f() { super::a::g() }", c=""
        )
        self.assertEqual(found, ["a imports b", "b imports a"])

    def test_a_re_export_hides_no_cycle(self):
        found = cycle(
            lib="pub use a::{A as Alias};",
            a__mod="",
            a__inner="use crate::b::B;",
            b="use crate::Alias;",
        )
        self.assertEqual(found, ["a::inner imports b", "b imports a"])

    def test_comments_strings_and_tests_import_nothing(self):
        quiet = '// crate::a\nconst S: &str = "crate::a";\n#[cfg(test)]\nmod tests { use crate::a; }'
        self.assertEqual(cycle(lib="", a="use crate::b;", b=quiet), [])

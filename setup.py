"""What pyproject.toml cannot declare: the optional extension, the matrix's copy and the start-up files."""

from glob import glob
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_py import build_py


class BuildWithExtras(build_py):
    def run(self):
        super().run()
        if self.editable_mode:  # only what goes straight into the wheel's root is kept
            site_packages = self.get_finalized_command("install").install_lib
        else:
            site_packages = self.build_lib
            self.copy_file("compat_matrix.toml", str(Path(site_packages, "tokenizer_compat")))
        for name in ("tokenizer_compat.pth", "tokenizer_compat.start"):
            self.copy_file(name, site_packages)


setup(
    ext_modules=[
        Extension(
            "tokenizer_compat._native",
            sorted(glob("tokenizer_compat/c/*.c")),
            depends=glob("tokenizer_compat/c/*.h"),
            optional=True,
        )
    ],
    cmdclass={"build_py": BuildWithExtras},
)

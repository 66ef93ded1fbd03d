"""Builds the Cython modules. All other settings are in pyproject.toml."""

import copy
import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CHECKED = bool(os.environ.get("L2S_CHECKED"))  # restores the bounds checks, for debugging
C_SOURCES = {
    "l2s.learners.linear.weights": ["csrc/table.c", "csrc/frozen.c", "csrc/kernels.c"],
    "l2s.learners.linear.serialize": ["csrc/table.c", "csrc/frozen.c"],
    "l2s.learners.linear.learner": ["csrc/losses.c"],
}
# Plain Python, which runs uncompiled too.
COMPILED_TASKS = [
    path for path in sorted(Path("l2s/tasks").rglob("*.py")) if path.read_bytes().startswith(b"# cython:")
]
# No fused multiply-adds: one seed must give one model on every processor.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden", "-fno-plt"]
FLAGS += os.environ.get("L2S_CFLAGS", "").split()  # unlike CFLAGS, these come last and so can override the above


def extension(path: Path) -> Extension:
    name = ".".join(path.with_suffix("").parts)
    sources = [str(path), *C_SOURCES.get(name, [])]
    headers = sorted(map(str, Path("csrc").glob("*.h")))
    return Extension(name, sources, include_dirs=["csrc"], depends=headers, extra_compile_args=FLAGS)


class Build(build_ext):
    """Each module has its own folder of object files, since two that are built at once may share a C source."""

    def build_extension(self, ext: Extension) -> None:
        own = copy.copy(self)
        own.build_temp = os.path.join(self.build_temp, ext.name)
        build_ext.build_extension(own, ext)


setup(
    cmdclass={"build_ext": Build},
    ext_modules=cythonize(
        [extension(path) for path in [*sorted(Path("l2s").rglob("*.pyx")), *COMPILED_TASKS]],
        build_dir="build",
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "autotestdict": False,
            "binding": False,  # plain method descriptors, which the interpreter calls faster
            "embedsignature": True,
            "embedsignature.format": "clinic",
            "boundscheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)

"""The locked environment installs from wheels alone, with no compiler, wherever we say it runs."""

import tomllib
from itertools import product
from pathlib import Path

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

LOCK = tomllib.loads((Path(__file__).parents[1] / "uv.lock").read_text(encoding="utf-8"))


def linux(machine):
    """The tags of glibc 2.28, which Debian 10 and RHEL 8 have."""
    return [f"manylinux_2_{minor}_{machine}" for minor in range(5, 29)] + [
        f"manylinux{year}_{machine}" for year in (1, 2010, 2014)
    ]


def mac(machine):
    return list(tags.mac_platforms((14, 0), machine))


PLATFORMS = {
    "Linux x64": ("linux", "Linux", "x86_64", linux("x86_64")),
    "Linux ARM": ("linux", "Linux", "aarch64", linux("aarch64")),
    "macOS Intel": ("darwin", "Darwin", "x86_64", mac("x86_64")),
    "macOS ARM": ("darwin", "Darwin", "arm64", mac("arm64")),
    "Windows x64": ("win32", "Windows", "AMD64", ["win_amd64"]),
    "Windows ARM": ("win32", "Windows", "ARM64", ["win_arm64"]),
}


def locked(need):
    """The lock gives a version only where it holds several of one package."""
    return next(
        package
        for package in LOCK["package"]
        if package["name"] == need["name"] and need.get("version") in (None, package.get("version"))
    )


def installed(environment):
    """Everything that any dependency group brings to this environment."""
    project = locked({"name": "coursekit"})
    waiting = sum(project["dev-dependencies"].values(), list(project["dependencies"]))
    found, seen = {}, []
    while waiting:
        need = waiting.pop()
        if need in seen or ("marker" in need and not Marker(need["marker"]).evaluate(environment)):
            continue
        seen.append(need)
        package = found[need["name"]] = locked(need)
        waiting += package.get("dependencies", [])
        for extra in need.get("extra", []):
            waiting += package["optional-dependencies"][extra]
    return found


def has_wheel(package, accepted):
    files = (wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", []))
    return any(parse_wheel_filename(file)[3] & accepted for file in files)


# On Windows on ARM, PyYAML has no wheel for Python 3.11, and python-calamine has none for 3.15.
UNSUPPORTED = [("Windows ARM", 11), ("Windows ARM", 15)]
TARGETS = [t for t in product(PLATFORMS, [11, 12, 13, 14, 15]) if t not in UNSUPPORTED]


@pytest.mark.parametrize(("platform", "minor"), TARGETS)
def test_nothing_has_to_be_compiled(platform, minor):
    sys_platform, system, machine, platform_tags = PLATFORMS[platform]
    packages = installed(
        {
            "sys_platform": sys_platform,
            "platform_system": system,
            "platform_machine": machine,
            "os_name": "nt" if system == "Windows" else "posix",
            "python_version": f"3.{minor}",
            "python_full_version": f"3.{minor}.9",
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
        }
    )
    accepted = {
        *tags.cpython_tags((3, minor), [f"cp3{minor}"], platform_tags),
        *tags.compatible_tags((3, minor), f"cp3{minor}", platform_tags),
    }
    assert {"numpy", "jupyterlab", "math-core", "pyzmq"} <= packages.keys()
    assert [name for name in sorted(packages) if not has_wheel(packages[name], accepted)] == []

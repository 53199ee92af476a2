"""Find the files that ship beside the code: robot files, scenarios and URDFs."""

from pathlib import Path

from scream_ros.errors import ScreamError


def share_folder() -> Path:
    """Return the checkout, or PREFIX/share/scream_ros after pip or colcon installed us."""
    package = Path(__file__).resolve().parents[1]
    for folder in (
        package.parent,
        *(parent / "share" / package.name for parent in package.parents),
    ):
        if (folder / "package.xml").is_file() and (folder / "sim").is_dir():
            return folder
    raise ScreamError(f"no share/{package.name} folder above {package}: install the package again")


def find_file(name: str | Path, folder: str, suffix: str = ".yaml") -> Path:
    """Return the shipped file called `name` in `folder`, or else the user's file at that path."""
    shipped = {path.stem: path for path in sorted((share_folder() / folder).glob(f"*{suffix}"))}
    path = shipped.get(str(name), Path(name).expanduser())
    if not path.is_file():
        raise ScreamError(f"{name}: no such file, and not one of {', '.join(shipped)}")
    return path

"""A copy of the checkout at a fixed path, so that builds stay incremental from clone to clone.

It also keeps the rows from seeing binaries that were built in place, or an edit made mid-run.
"""

from .system import CACHE, REPOSITORY, run

WORKSPACE = CACHE / "matrix"
SOURCE = WORKSPACE / "source"


def update_source() -> None:
    """Mirror the files that git does not ignore. Only those that changed get a new time."""
    listing = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=REPOSITORY)
    names = {name for name in listing.split("\0") if (REPOSITORY / name).is_file()}
    for path in list(SOURCE.rglob("*")):
        if path.is_file() and path.suffix != ".pyc" and str(path.relative_to(SOURCE)) not in names:
            path.unlink()
    for name in names:
        content, copy = (REPOSITORY / name).read_bytes(), SOURCE / name
        if not copy.is_file() or copy.read_bytes() != content:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        copy.chmod((REPOSITORY / name).stat().st_mode)

"""The pages of one view as a tree of files. It is all that a command can reach."""

from collections.abc import Mapping

from apostil.pipelines.library.snapshot import Page


class Files:
    """The files and folders of a view, by full path."""

    def __init__(self, pages: Mapping[str, Page]) -> None:
        self.pages = {f"/{path}": page for path, page in pages.items()}
        folders: dict[str, set[str]] = {"/": set()}
        for path in self.pages:
            while path:
                path, _, name = path.rpartition("/")
                folders.setdefault(path or "/", set()).add(name)
        self.folders = {path: sorted(names) for path, names in folders.items()}

    def resolve(self, cwd: str, name: str) -> str | None:
        """Returns the full path of what exists under this name; None if nothing does."""
        path = "/" if name.startswith("/") else cwd
        for step in name.split("/"):
            if path not in self.folders:
                return None
            if step == "..":
                path = path.rpartition("/")[0] or "/"
            elif step not in {"", "."}:
                path = joined(path, step)
        return path if name and (path in self.folders or path in self.pages) else None

    def read(self, path: str) -> bytes:
        return self.pages[path].content.encode()

    def size(self, path: str) -> int:
        return len(self.read(path)) if path in self.pages else 4096


def joined(folder: str, name: str) -> str:
    """Returns the path of a name in a folder."""
    return f"{folder}{name}" if not folder or folder.endswith("/") else f"{folder}/{name}"

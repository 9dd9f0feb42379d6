"""Reading everything that a store or a remote holds, with git itself and no code of gitmem's."""

import subprocess

import tantivy


def contents(root, *, quarantine=False):
    """Each file's bytes, each repository's objects and each index's documents, by path."""
    found = {}
    for path in sorted(root.rglob("*")):
        if "quarantine" in path.relative_to(root).parts and not quarantine:
            continue
        if path.is_file():
            found[path] = str(path.relative_to(root)).encode() + b"\n" + path.read_bytes()
        if path.name == "objects" and (path.parent / "HEAD").exists():
            command = ["git", "--git-dir", path.parent, "cat-file", "--batch-all-objects"]
            found[path] = subprocess.check_output([*command, "--batch"])
        if path.name == "meta.json":
            searcher = tantivy.Index.open(str(path.parent)).searcher()
            hits = searcher.search(tantivy.Query.all_query(), 100_000).hits
            found[path] += repr([searcher.doc(at).to_dict() for _, at in hits]).encode()
    return found


def holders(values, *roots, quarantine=False):
    """Where any of these texts is found, in any letter case."""
    values = [values] if isinstance(values, str) else values
    return sorted(
        (str(path), value)
        for root in roots
        for path, data in contents(root, quarantine=quarantine).items()
        for lowered in [data.lower()]
        for value in values
        if value.encode().lower() in lowered
    )


def prune(remote):
    """What the owner of a server does after a force-push."""
    subprocess.run(["git", "-C", remote, "gc", "-q", "--prune=now"], check=True)

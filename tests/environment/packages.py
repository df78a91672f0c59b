"""Tiny packages, and an index that serves them on loopback."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

# A build back end small enough to travel inside a source archive or a repository.
BACKEND = """
import os, zipfile

def _write(folder, files):
    stem = "%s-%s" % (NAME.replace("-", "_"), VERSION)
    metadata = "Metadata-Version: 2.1\\nName: %s\\nVersion: %s\\n" % (NAME, VERSION)
    files[stem + ".dist-info/METADATA"] = metadata + "".join("Requires-Dist: %s\\n" % r for r in REQUIRES)
    files[stem + ".dist-info/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    files[stem + ".dist-info/RECORD"] = "".join(name + ",,\\n" for name in [*files, stem + ".dist-info/RECORD"])
    with zipfile.ZipFile(os.path.join(folder, stem + "-py3-none-any.whl"), "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return stem + "-py3-none-any.whl"

def build_wheel(folder, *_):
    return _write(folder, {NAME.replace("-", "_") + ".py": "result = %r" % (globals().get("result"),)})

def build_editable(folder, *_):
    return _write(folder, {"editable.pth": os.path.abspath("src")})
"""


def buildable(name, version="1.0", *, requires=(), build_requires=(), on_build=""):
    """The files of a project. `on_build` runs during its build, and may leave a `result` for its module."""
    return {
        "pyproject.toml": (
            f"[build-system]\nrequires = {json.dumps(list(build_requires))}\n"
            'build-backend = "backend"\nbackend-path = ["."]\n'
            f'[project]\nname = "{name}"\nversion = "{version}"\n'
        ),
        "backend.py": f"NAME, VERSION, REQUIRES = {name!r}, {version!r}, {list(requires)!r}\n{on_build}\n{BACKEND}",
    }


@dataclass(frozen=True)
class File:
    name: str
    filename: str
    content: bytes
    uploaded: str | None = "2021-01-01"
    yanked: str | bool = False
    size: int | None = None  # As the index lists it.

    @property
    def sha256(self):
        return hashlib.sha256(self.content).hexdigest()


def wheel(name, version="1.0", *, requires=(), tag="py3-none-any", files=None, script=None, **listing):
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nLicense: MIT\n"
    members = {
        f"{module}.py": f"version = {version!r}\ndef main(): print(version)\n",
        f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {each}\n" for each in requires),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        **({f"{info}/entry_points.txt": f"[console_scripts]\n{script} = {module}:main\n"} if script else {}),
        **(files or {}),
    }
    members[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*members, f"{info}/RECORD"])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in members.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return File(name, f"{module}-{version}-{tag}.whl", buffer.getvalue(), **listing)


def sdist(name, version="1.0", *, size=None, **options):
    stem, buffer = f"{name.replace('-', '_')}-{version}", io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in buildable(name, version, **options).items():
            member = tarfile.TarInfo(f"{stem}/{path}")
            member.size, member.mtime = len(text.encode()), 1_600_000_000
            archive.addfile(member, io.BytesIO(text.encode()))
    return File(name, f"{stem}.tar.gz", buffer.getvalue(), size=size)


class LocalIndex(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []
        self.login = None  # "user:password", when one is required.
        self.status = None  # Answers everything with this.
        self.folder = None  # Served as it is under /static/.
        self.tampered = {}  # Bytes to serve in place of a listed file.
        self.dropped = set()  # Files whose download breaks off half way.
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, *files):
        self.files.update({file.filename: file for file in files})

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, kind, body = self._answer(self.server)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            drops = self.path.rpartition("/")[2] in self.server.dropped
            self.wfile.write(body[: len(body) // 2] if drops else body)

    do_HEAD = do_GET

    def _answer(self, index):
        index.requests.append(self.path)
        expected = index.login and f"Basic {base64.b64encode(index.login.encode()).decode()}"
        if index.status or (expected and self.headers["Authorization"] != expected):
            return index.status or 401, "text/plain", b""
        if self.path.startswith("/static/"):
            path = index.folder / self.path.removeprefix("/static/").partition("?")[0]
            return (200, "text/plain", path.read_bytes()) if path.is_file() else (404, "text/plain", b"")
        last = unquote(self.path.rstrip("/").rpartition("/")[2])
        if last in index.files:
            return 200, "application/octet-stream", index.tampered.get(last, index.files[last].content)
        listed = [
            {
                "filename": file.filename,
                "url": f"/files/{file.filename}",
                "hashes": {"sha256": file.sha256},
                **({"upload-time": f"{file.uploaded}T12:00:00Z"} if file.uploaded else {}),
                **({"size": file.size} if file.size else {}),
                "yanked": file.yanked,
            }
            for file in index.files.values()
            if file.name == last
        ]
        page = json.dumps({"meta": {"api-version": "1.1"}, "name": last, "files": listed}).encode()
        return 200 if listed else 404, "application/vnd.pypi.simple.v1+json", page

    def log_message(self, *arguments):
        pass

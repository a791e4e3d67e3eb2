"""A stand-in for the Hub on loopback: as much of its HTTP API as the real clients need."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_standInSecretToken"
_REPO = r"([^/]+/[^/]+)"


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}  # name -> {path: bytes}
        self.private = {}
        self.blobs = {}
        self.downloads = []
        self.commits = 0
        self.refuse_uploads = False

    def commit(self, name):
        files = sorted((path, hashlib.sha1(data).hexdigest()) for path, data in self.repos[name].items())
        return hashlib.sha1(repr(files).encode()).hexdigest()

    def environment(self, home, token=TOKEN):
        return {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_HUB_DISABLE_XET": "1", "HF_TOKEN": token}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def route(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.signed_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        path = unquote(urlsplit(self.path).path)
        for pattern, action in {
            "/api/whoami-v2": self.whoami,
            "/api/repos/create": self.create,
            "/api/validate-yaml": lambda: self.reply({}),
            "/blobs/(.+)": self.store_blob,
        }.items():
            if found := re.fullmatch(pattern, path):
                return action(*found.groups())
        for pattern, action in {
            rf"/datasets/{_REPO}\.git/info/lfs/objects/batch": self.lfs_batch,
            rf"(?:/datasets)?/{_REPO}/resolve/[^/]+/(.+)": self.download,
            rf"/api/(?:datasets|models)/{_REPO}/tree/[^/]+/?(.*)": self.tree,
            rf"/api/datasets/{_REPO}/paths-info/.+": self.paths_info,
            rf"/api/datasets/{_REPO}/preupload/.+": self.preupload,
            rf"/api/datasets/{_REPO}/commit/.+": self.make_commit,
            rf"/api/(?:datasets|models)/{_REPO}(?:/revision/.+)?": self.info,
        }.items():
            if found := re.fullmatch(pattern, path):
                name = found[1]
                if name not in self.server.repos or (self.server.private.get(name) and not self.signed_in):
                    return self.reply({"error": "not found"}, 404, X_Error_Code="RepoNotFound")
                self.files = self.server.repos[name]
                return action(*found.groups())
        return self.reply({"error": f"no route for {path}"}, 404)

    do_GET = do_HEAD = do_POST = do_PUT = route

    def whoami(self):
        if not self.signed_in:
            return self.reply({"error": "Invalid credentials"}, 401)
        return self.reply({"name": "user", "orgs": [], "auth": {"accessToken": {"role": "write"}}})

    def create(self):
        request = json.loads(self.body)
        name = f"{request.get('organization') or 'user'}/{request['name']}"
        if not self.signed_in or not name.startswith("user/"):
            return self.reply({"error": "You don't have the rights to create a dataset under this namespace"}, 403)
        exists = name in self.server.repos
        self.server.repos.setdefault(name, {})
        self.server.private.setdefault(name, request.get("private") or request.get("visibility") == "private")
        return self.reply({"url": f"{self.server.url}/datasets/{name}"}, 409 if exists else 200)

    def info(self, name):
        siblings = [{"rfilename": path} for path in self.files]
        private = bool(self.server.private.get(name))
        self.reply({"id": name, "sha": self.server.commit(name), "private": private, "siblings": siblings})

    def entries(self):
        folders = {path.rpartition("/")[0] for path in self.files} - {""}
        return [{"type": "directory", "path": path, "oid": "0" * 40} for path in folders] + [
            {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            for path, data in self.files.items()
        ]

    def tree(self, name, folder):
        recursive = "recursive=true" in self.path.lower()
        entries = [
            entry
            for entry in self.entries()
            if (entry["path"].startswith(folder) if recursive else entry["path"].rpartition("/")[0] == folder)
        ]
        self.reply(entries) if entries or not folder else self.reply({}, 404, X_Error_Code="EntryNotFound")

    def paths_info(self, name):
        wanted = parse_qs(self.body.decode()).get("paths", [])
        self.reply([entry for entry in self.entries() if entry["path"] in wanted])

    def download(self, name, path):
        commit = self.server.commit(name)
        if path not in self.files:
            return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        if self.command == "GET":
            self.server.downloads.append(path)
        data = self.files[path]
        return self.reply(data, X_Repo_Commit=commit, ETag=f'"{hashlib.sha1(data).hexdigest()}"')

    def preupload(self, name):
        files = [
            {"path": path, "uploadMode": "lfs" if path.endswith(".parquet") else "regular", "shouldIgnore": False}
            for path in (file["path"] for file in json.loads(self.body)["files"])
        ]
        self.reply({"files": files})

    def lfs_batch(self, name):
        objects = json.loads(self.body)["objects"]
        for item in objects:
            if item["oid"] not in self.server.blobs:
                item["actions"] = {"upload": {"href": f"{self.server.url}/blobs/{item['oid']}"}}
        self.reply({"transfer": "basic", "objects": objects})

    def store_blob(self, oid):
        if self.server.refuse_uploads:
            return self.reply({"error": "storage quota exceeded"}, 403)
        self.server.blobs[oid] = self.body
        return self.reply({})

    def make_commit(self, name):
        self.server.commits += 1
        for line in self.body.splitlines():
            kind, value = json.loads(line)["key"], json.loads(line)["value"]
            if kind == "file":
                self.files[value["path"]] = base64.b64decode(value["content"])
            elif kind == "lfsFile":
                self.files[value["path"]] = self.server.blobs[value["oid"]]
            elif kind == "deletedFile":
                del self.files[value["path"]]
        commit = self.server.commit(name)
        self.reply({"commitUrl": f"{self.server.url}/datasets/{name}/commit/{commit}", "commitOid": commit})

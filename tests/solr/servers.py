"""The local Solr in the shapes that libraries run it: alone or as SolrCloud, open or behind TLS and a password."""

import base64
import hashlib
import io
import json
import secrets
import shutil
import socket
import subprocess
import zipfile
from contextlib import suppress

from enricher.solr.local import CONFIGSETS, CORES, LocalSolr, free_port
from enricher.solr.transport import Transport

USER = "cataloguer"
_EMBEDDED_ZOOKEEPER = 1000  # above Solr's port


def make_certificate(folder):
    """A self-signed certificate for 127.0.0.1, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return certificate, key


def _port_with_room_for_zookeeper():
    while True:
        port = free_port()
        with suppress(OSError), socket.create_server(("127.0.0.1", port + _EMBEDDED_ZOOKEEPER)):
            return port


class SuiteSolr(LocalSolr):
    def __init__(self, home, version, *, cloud=False, secure=False):
        super().__init__(home, version=version, port=_port_with_room_for_zookeeper(), brief=True)
        self.cloud = cloud
        self.secure = secure
        self.password = f"{secrets.token_hex(8)} größer:€"
        self._made = set()
        if secure:
            self.url = self.url.replace("http:", "https:")

    def settings(self, **changes):
        access = {"user": USER, "password_file": self.home / "password", "ca_file": self.home / "certificate.pem"}
        return super().settings(**(access if self.secure else {}) | changes)

    def send(self, path, method="POST", **options):
        """A request that the product itself never makes."""
        return Transport(self.url, self.settings()).request(method, f"{self.url}/{path}", **options).json()

    def empty(self, core):
        self.send(f"{core}/update", json={"delete": {"query": "*:*"}, "commit": {}})

    def put_core(self, name, configset, schema=None):
        """Make a core, or give one another schema and keep its records."""
        files = {path.name: path.read_text() for path in (CONFIGSETS / configset / "conf").iterdir()}
        files["schema.xml"] = schema or files["schema.xml"]
        action = "RELOAD" if name in self._made else "CREATE"
        if self.cloud:
            with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
                for file, text in files.items():
                    archive.writestr(file, text)
            upload = {"action": "UPLOAD", "name": name, "overwrite": "true"}
            headers = {"Content-Type": "application/octet-stream"}
            self.send("admin/configs", params=upload, data=packed.getvalue(), headers=headers)
            # Solr joins only from a collection of one shard.
            shards = {"numShards": 1 if configset == "proposals" else 2, "collection.configName": name}
            self.send("admin/collections", params={"action": action, "name": name} | shards)
        else:
            (self.home / name / "conf").mkdir(parents=True, exist_ok=True)
            for file, text in files.items():
                (self.home / name / "conf" / file).write_text(text)
            self.send("admin/cores", params={"action": action, "name" if action == "CREATE" else "core": name})
        self._made.add(name)

    def start(self):
        super().start()
        if self.cloud and not self._made:
            if self.secure:
                self._require_password_in_zookeeper()
            for name in CORES:
                self.put_core(name, name)

    def _furnish(self):
        if not self.cloud:
            super()._furnish()
        if self.secure and not (self.home / "password").exists():
            (self.home / "password").write_text(self.password + "\n", "utf-8")
            certificate, key = make_certificate(self.home)
            keystore = ["-out", self.home / "keystore.p12", "-passout", "pass:keystore"]
            subprocess.run(["openssl", "pkcs12", "-export", "-in", certificate, "-inkey", key, *keystore], check=True)
            salt = secrets.token_bytes(32)
            digest = hashlib.sha256(hashlib.sha256(salt + self.password.encode()).digest()).digest()
            credentials = {USER: b" ".join(map(base64.b64encode, (digest, salt))).decode()}
            plugin = {"class": "solr.BasicAuthPlugin", "blockUnknown": True, "credentials": credentials}
            (self.home / "security.json").write_text(json.dumps({"authentication": plugin}))

    def _flags(self):
        flags = super()._flags()
        if self.cloud:
            flags.remove("--user-managed")
        return flags + (["--cloud"] if self.cloud and self.version.startswith("9") else [])

    def _environment(self, prefix):
        self._prefix = prefix
        environment = super()._environment(prefix)
        if self.cloud:
            shutil.copy(prefix / "libexec/apache-solr/server/solr/zoo.cfg", self.home)
        if self.secure:
            for store in ("SOLR_SSL_KEY_STORE", "SOLR_SSL_TRUST_STORE"):
                environment |= {store: str(self.home / "keystore.p12"), f"{store}_PASSWORD": "keystore"}
        return environment

    def _probe(self):
        if self.cloud and not self._made:
            self.send("admin/collections", params={"action": "LIST"})
        else:
            super()._probe()

    def _require_password_in_zookeeper(self):
        copy = ["zk", "cp", f"file:{self.home}/security.json", "zk:/security.json"]
        zookeeper = ["-z", f"127.0.0.1:{self.port + _EMBEDDED_ZOOKEEPER}"]
        subprocess.run([self._prefix / "bin/solr", *copy, *zookeeper], env=self._environment(self._prefix), check=True)

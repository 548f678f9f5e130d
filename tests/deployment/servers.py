"""A bundle server and stock OPAs, all on loopback."""

import json
import secrets
import socket
import subprocess
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from apc.bundle.signing import SigningKey, signed
from apc.opa.binary import OPA_VERSION, cached_program
from apc.opa.client import OpaClient
from tests.support.keys import write_certificate, write_key
from tests.support.opa import PATIENT
from tests.support.paths import REPOSITORY
from tests.support.waiting import eventually, free_port

SUPPORTING_FILES = REPOSITORY / "examples" / "opa"


class Quiet(BaseHTTPRequestHandler):
    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_words):
        pass


class Bundles(Quiet):
    def do_GET(self):
        archive = self.server.archives.get(self.path)
        if archive is None:
            return self.reply(404)
        tag = sha256(archive).hexdigest()
        return self.reply(304) if self.headers["If-None-Match"] == tag else self.reply(200, archive, ETag=tag)


@contextmanager
def serving(handler, **attributes):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update(attributes, url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@dataclass
class Opa:
    port: int
    log_file: Path

    def log(self):
        whole_lines = self.log_file.read_text().split("\n")[:-1]
        return [json.loads(line) for line in whole_lines if line.startswith("{")]

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def running_opa(folder, *flags, version=OPA_VERSION, environment=None):
    port = free_port()
    # Not beside the certificate: OPA logs each change in that folder, which would be another change.
    (folder / "logs").mkdir(exist_ok=True)
    opa = Opa(port, folder / "logs" / f"{port}.log")
    command = [cached_program("opa", version), "run", "--server", "--disable-telemetry", f"--addr=127.0.0.1:{port}"]
    with (
        opa.log_file.open("wb") as log,
        subprocess.Popen([*command, *flags], cwd=folder, env=environment or {}, stdout=log, stderr=log) as process,
    ):
        try:
            assert eventually(lambda: process.poll() is not None or opa.listens())
            assert process.poll() is None, opa.log_file.read_text()
            yield opa
        finally:
            process.kill()


@dataclass
class Deployment:
    opa: Opa
    archives: dict
    key: SigningKey
    ca_file: Path
    tokens: dict

    @property
    def url(self):
        return f"https://127.0.0.1:{self.opa.port}"

    def client(self, holder="sidecar"):
        return closing(OpaClient.at_url(self.url, timeout=PATIENT, token=self.tokens[holder], ca_file=self.ca_file))

    def publish(self, archive):
        self.archives["/bundle.tar.gz"] = archive

    def deploy(self, bundle):
        self.publish(signed(bundle, self.key).archive())
        assert eventually(lambda: self.has_loaded(bundle)), self.opa.log()[-5:]

    def has_loaded(self, bundle):
        with self.client() as client:
            return client.query("revision", {}) == bundle.revision

    def refusal_of(self, archive, words):
        """Publishes the archive, and says whether OPA then complains in these words."""
        seen = len(self.opa.log())
        self.publish(archive)
        return eventually(lambda: any(words in entry["msg"] for entry in self.opa.log()[seen:]))

    def platform_allows(self, **document):
        with self.client("platform") as client:
            return client.evaluate("platform/deploys/allow", document).get("result")


@contextmanager
def deployed(folder, version=OPA_VERSION):
    """opa-config.yaml, run as its comment says. It yields with the platform's bundle loaded, and none of apc's."""
    tokens = {holder: secrets.token_hex(32) for holder in ("sidecar", "doctor", "platform")}
    variables = {"sidecar": "APC_SIDECAR", "doctor": "APC_DOCTOR", "platform": "PLATFORM"}
    hashes = {f"{variables[name]}_TOKEN_SHA256": sha256(token.encode()).hexdigest() for name, token in tokens.items()}
    key, certificate = SigningKey.load(write_key(folder / "apc.key")), write_certificate(folder / "opa.crt")
    signing = ["--signing-alg=ES256", f"--signing-key={write_key(folder / 'platform.key')}"]
    build = [cached_program("opa", version), "build", "--bundle", ".", *signing, "-o", folder / "platform.tar.gz"]
    subprocess.run(build, cwd=SUPPORTING_FILES / "platform", check=True)
    archives = {"/platform.tar.gz": (folder / "platform.tar.gz").read_bytes()}
    with serving(Bundles, archives=archives) as bundles:
        flags = [
            *("--config-file", REPOSITORY / "opa-config.yaml"),
            *("--set-file", "keys.apc.key=apc.pub", "--set-file", "keys.platform.key=platform.pub"),
            *("--tls-cert-file", "opa.crt", "--tls-private-key-file", "opa.key"),
            *("--authentication", "token", "--authorization", "basic", SUPPORTING_FILES / "system"),
            # All that the tests change: a free port, and less waiting.
            f"--set=services.bundles.url={bundles.url}",
            *(f"--set=bundles.apc.polling.{bound}_delay_seconds=1" for bound in ("min", "max")),
        ]
        with running_opa(folder, *flags, version=version, environment=hashes) as opa:
            deployment = Deployment(opa, archives, key, certificate, tokens)
            assert eventually(lambda: deployment.platform_allows(team="release")), opa.log()[-5:]
            yield deployment

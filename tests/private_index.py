"""A package index for pip and npm, and a proxy, on loopback. Each demands credentials."""

import base64
import http.server
import io
import json
import select
import socket
import ssl
import subprocess
import tarfile
import threading
import zipfile
from contextlib import contextmanager, suppress

LOGIN, PROXY_LOGIN, TOKEN = "reader7:pw/of+index", "relay7:pw-of-proxy", "npm-token-7"


def _tarball(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def _wheel():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        wheel.writestr("toy.py", "")
        info = "toy-1.0.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return packed.getvalue()


FILES = {
    "toy-1.0.tar.gz": _tarball({"toy-1.0/toy.py": "needle\n"}),
    "toy-1.0-py3-none-any.whl": _wheel(),
    "toy-1.0.0.tgz": _tarball({"package/package.json": '{"name": "toy", "version": "1.0.0"}'}),
}


def basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


class Quiet(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", kind="text/html", reason=None):
        self.send_response(status, reason)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Index(Quiet):
    def do_GET(self):
        given, name = self.headers["Authorization"], self.path.rstrip("/").rpartition("/")[2]
        base = f"https://{self.headers['Host']}"
        if given not in (basic(LOGIN), f"Bearer {TOKEN}"):
            # Careless, as some are: it quotes what it refuses.
            self.reply(403, json.dumps({"error": given}).encode(), "application/json", given)
        elif name in FILES:
            self.reply(200, FILES[name], "application/octet-stream")
        elif self.path == "/simple/toy/":
            self.reply(200, "".join(f'<a href="{base}/f/{x}">{x}</a>' for x in FILES).encode())
        elif self.path == "/toy":
            release = {"name": "toy", "version": "1.0.0"}
            release["dist"] = {"tarball": f"{base}/toy-1.0.0.tgz"}
            listed = {"name": "toy", "versions": {"1.0.0": release}}
            self.reply(200, json.dumps(listed).encode(), "application/json")
        else:
            self.reply(404)


class Proxy(Quiet):
    """Whatever address is asked for, the tunnel leads to the index."""

    def do_CONNECT(self):
        if self.headers["Proxy-Authorization"] != basic(PROXY_LOGIN):
            return self.reply(407)
        with socket.create_connection(self.server.index) as far, suppress(OSError):
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while ready := select.select(list(other), [], [], 30)[0]:
                if not (data := ready[0].recv(1 << 16)):
                    break
                other[ready[0]].sendall(data)


def certificate(folder, name):
    """A self-signed certificate for loopback, in one file with its key."""
    file = folder / f"{name}.pem"
    names = "subjectAltName=IP:127.0.0.1,DNS:localhost"
    command = ["openssl", "req", "-x509", "-nodes", "-subj", f"/CN={name}", "-newkey", "ec"]
    command += ["-pkeyopt", "ec_paramgen_curve:P-256", "-addext", names]
    subprocess.run([*command, "-keyout", file, "-out", file], check=True, capture_output=True)
    return file


@contextmanager
def serving(handler, own_certificate=None, client_certificate=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.handle_error = lambda *_: None
        if own_certificate:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=client_certificate)
            tls.load_cert_chain(own_certificate)
            tls.verify_mode = ssl.CERT_REQUIRED
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

"""Real git servers on loopback: sshd, and `git http-backend` behind a password."""

import base64
import getpass
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

PASSWORD = "open-sesame-1234"


class Backend(BaseHTTPRequestHandler):
    """The user `writer` may push, and `reader` may only fetch."""

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        body = self._body()
        if server.stalls:
            server.closing.wait()
            return None
        login = base64.b64decode(self.headers.get("Authorization", "").partition(" ")[2]).decode()
        user, _, password = login.partition(":")
        if password != PASSWORD:
            return self._answer(401, [("WWW-Authenticate", 'Basic realm="git"')])
        server.requests.append(f"{self.command} {self.path}")
        if user != "writer" and "receive-pack" in self.path:
            return self._answer(403)
        cut = server.cuts and self.command == "POST" and server.cuts in url.path
        if cut and "receive-pack" in url.path:
            return None
        env = {
            **server.env,
            "GIT_PROJECT_ROOT": str(server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": user,
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        status = int(headers.pop("Status", "200")[:3])
        return self._answer(status, headers.items(), content, cut and b"PACK" in content)

    do_POST = do_GET

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _answer(self, status, headers=(), content=b"", cut=False):
        self.send_response(status)
        for header in {**dict(headers), "Content-Length": len(content)}.items():
            self.send_header(*header)
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content[: content.index(b"PACK") + 100] if cut else content)

    def log_message(self, *_):
        pass


class HttpServer(ThreadingHTTPServer):
    stalls = False
    cuts = None
    """`upload-pack` or `receive-pack`: the transfer that breaks off half way."""

    def __init__(self, root, scheme):
        super().__init__(("127.0.0.1", 0), Backend)
        self.root, self.scheme = root, scheme
        self.env = dict(os.environ)
        self.requests = []
        self.closing = threading.Event()

    def url(self, login=f"writer:{PASSWORD}", repository="remote.git"):
        return f"{self.scheme}://{login and login + '@'}127.0.0.1:{self.server_port}/{repository}"


@contextmanager
def http_server(root, tls=False):
    with HttpServer(root, "https" if tls else "http") as server:
        if tls:
            server.certificate, key = root / "certificate.pem", root / "key.pem"
            request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
            names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
            files = ["-keyout", key, "-out", server.certificate]
            _run(_program("openssl"), *request.split(), *names.split(), *files)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(server.certificate, key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


class SshServer:
    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "log"
        for key in ("host", "user", "stranger"):
            _run(_program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        (folder / "config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nPermitUserRC no\nUsePAM no\n"
            f"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv HOME={folder}\n"
        )

    def url(self, path):
        return f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{path}"

    def logins(self):
        return self.log.read_text().count("Accepted publickey")

    def introduce(self, machine, key="user", known=True):
        """Give a machine a key, and an ssh config in which the server is called `memory`."""
        ssh = machine.home / ".ssh"
        ssh.mkdir(exist_ok=True)
        shutil.copy(self.folder / key, ssh / "id_ed25519")
        host = f"[127.0.0.1]:{self.port} {(self.folder / 'host.pub').read_text()}"
        (ssh / "known_hosts").write_text(host if known else "")
        (ssh / "config").write_text(
            f"Host memory\nHostName 127.0.0.1\nPort {self.port}\nIdentityFile {ssh}/id_ed25519\n"
            f"IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {ssh}/known_hosts\n"
            "KexAlgorithms curve25519-sha256\n"
        )
        # ssh finds its config through the password file, not through $HOME.
        machine.git("config", "--global", "core.sshCommand", f"ssh -F '{ssh}/config'")


@contextmanager
def ssh_server(folder):
    program = _program("sshd")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # As root, sshd refuses to start without it.
    server = SshServer(folder)
    server.log.touch()
    with subprocess.Popen([program, "-D", "-f", folder / "config", "-E", server.log]) as process:
        try:
            while "Server listening" not in server.log.read_text():
                assert process.poll() is None, server.log.read_text()
                time.sleep(0.01)
            yield server
        finally:
            process.terminate()


def _program(name):
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return found or pytest.skip(f"{name} is not installed")


def _run(*command):
    subprocess.run(command, check=True, capture_output=True)

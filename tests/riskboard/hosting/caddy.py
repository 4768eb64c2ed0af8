"""The project's Caddyfile, run on loopback with a certificate authority of its own."""

import ssl
from contextlib import suppress
from pathlib import Path

import httpx

from tests.live import free_port
from tests.servers import LOOPBACK, Server

CADDYFILE = Path(__file__).parents[3] / "docker" / "Caddyfile"


class Caddy(Server):
    name = "caddy"

    def __init__(self, web_port):
        super().__init__()
        self.web_port = web_port
        self.port, self.plain_port = self._ports_besides(web_port)
        self.url = f"https://localhost:{self.port}"

    @staticmethod
    def _ports_besides(taken):
        ports = set()
        while len(ports) < 2:
            ports = (ports | {free_port()}) - {taken}
        return ports

    def prepare(self):
        """Only addresses and the source of certificates differ. Nothing outside the folder is touched."""
        options = [
            "local_certs",
            "skip_install_trust",
            f"default_bind {LOOPBACK}",
            f"http_port {self.plain_port}",
        ]
        changes = {
            "admin off": "\n\t".join(["admin off", *options]),
            "web:8000": f"{LOOPBACK}:{self.web_port}",
        }
        text = CADDYFILE.read_text()
        for old, new in changes.items():
            assert text.count(old) == 1
            text = text.replace(old, new)
        (self.folder / "Caddyfile").write_text(text)
        self.variables = {"HOME": str(self.folder), "RISKBOARD_SITE_URL": self.url}

    def arguments(self):
        return ["run", "--config", "Caddyfile"]

    def client(self, address=LOOPBACK, **options):
        """It checks the certificate, and trusts no authority but this one."""
        trust = ssl.create_default_context(
            cafile=self.folder / ".local/share/caddy/pki/authorities/local/root.crt"
        )
        transport = httpx.HTTPTransport(verify=trust, local_address=address)
        return httpx.Client(base_url=self.url, transport=transport, timeout=60, trust_env=False, **options)

    def answers(self):
        with suppress(OSError, httpx.TransportError), self.client() as client:
            return bool(client.get("/healthz"))
        return False

"""Throw-away PostgreSQL, Redis and S3 servers, on loopback. Tests and benchmarks use them."""

import json
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tests.live import free_port, wait_for

LOOPBACK = "127.0.0.1"
LOCAL_PROGRAMS = Path(__file__).parents[1] / ".servers" / "bin"


class NotInstalledError(Exception):
    pass


def program(name):
    """Look on the PATH, in .servers/bin, and where Debian keeps PostgreSQL."""
    folders = [*os.get_exec_path(), LOCAL_PROGRAMS, *sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1]]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return Path(found)
    raise NotInstalledError(f"{name} is not installed")


class Server:
    """Runs inside `with`. It keeps its port and its folder from one start to the next."""

    name = ""
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.program = program(self.name)
        self.port = free_port()
        self.process = None
        self.account = {}
        self.variables = None  # Those of this process.

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"riskboard-{self.name}-"))
        self.log = self.folder / "log.txt"
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        """Return once the server answers."""
        if self.process is not None:
            return
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self.program, *map(str, self.arguments())],
                cwd=self.folder,
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self.account,
            )
        wait_for(lambda: self.process.poll() is not None or self.answers(), every=0.1)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        """In good order."""
        self.thaw()
        if self.process is not None:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)
            self.process = None

    def kill(self):
        """Without warning."""
        family = self._signal(signal.SIGKILL)
        if self.process is not None:
            self.process.wait()
            wait_for(lambda: not any(map(_is_alive, family)))
            self.process = None

    def freeze(self):
        """Connections stay open, and nothing answers on them."""
        self._signal(signal.SIGSTOP)

    def thaw(self):
        self._signal(signal.SIGCONT)

    def _signal(self, number):
        if self.process is None or self.process.poll() is not None:
            return []
        parent = psutil.Process(self.process.pid)
        parent.suspend()  # Or it could start a child that the list misses.
        family = [*parent.children(recursive=True), parent]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.send_signal(number)
        return family


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Postgres(Server):
    name = "postgres"
    stop_signal = signal.SIGINT  # SIGTERM would wait for the clients to leave.

    @property
    def url(self):
        return f"postgres://riskboard:{self.password}@{LOOPBACK}:{self.port}/riskboard"

    @property
    def environment(self):
        return {"DATABASE_URL": self.url}

    def __init__(self, password=None):
        super().__init__()
        self.password = password or secrets.token_hex(20)

    def __enter__(self):
        super().__enter__()
        self.flush()
        return self

    def prepare(self):
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        options = "-D data -U riskboard --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        initdb = self.program.resolve().with_name("initdb")
        subprocess.run(
            [initdb, *options.split()], cwd=self.folder, check=True, capture_output=True, **self.account
        )

    def arguments(self):
        # Shared memory that is backed by files goes with the folder, even after a kill.
        return [
            "-D",
            "data",
            "-h",
            LOOPBACK,
            "-p",
            self.port,
            "-k",
            "",
            "-c",
            "dynamic_shared_memory_type=mmap",
        ]

    def connect(self, database="riskboard"):
        import psycopg

        return psycopg.connect(self.url, dbname=database, autocommit=True, connect_timeout=5)

    def answers(self):
        import psycopg

        with suppress(psycopg.OperationalError), self.connect("postgres"):
            return True
        return False

    def limit_files(self, size):
        """Until its next start, no process can write past this many bytes of any file."""
        command = [program("prlimit"), f"--fsize={size}", "--core=0", "--pid"]
        # As its own account, which needs no privilege. The parent first, so that new children inherit it.
        subprocess.run([*command, str(self.process.pid)], check=True, **self.account)
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.process.pid).children():
                subprocess.run([*command, str(child.pid)], capture_output=True, **self.account)

    def flush(self):
        """Leave an empty database."""
        with self.connect("postgres") as connection:
            connection.execute("DROP DATABASE IF EXISTS riskboard WITH (FORCE)")
            connection.execute("CREATE DATABASE riskboard")


class Redis(Server):
    """It saves nothing, so a restart loses every message."""

    name = "redis-server"

    @property
    def url(self):
        return f"redis://{LOOPBACK}:{self.port}/0"

    @property
    def environment(self):
        return {"REDIS_URL": self.url}

    def arguments(self):
        return ["--bind", LOOPBACK, "--port", self.port, "--save", "", "--appendonly", "no"]

    def connect(self):
        import redis

        return redis.Redis.from_url(self.url, socket_timeout=5)

    def answers(self):
        import redis

        with suppress(redis.RedisError), self.connect() as client:
            return client.ping()
        return False

    def flush(self):
        with self.connect() as client:
            client.flushall()


class S3(Server):
    """SeaweedFS, with one bucket that only its key opens."""

    name = "weed"
    bucket = "riskboard"

    @property
    def url(self):
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def environment(self):
        return {
            "RISKBOARD_S3_BUCKET": self.bucket,
            "RISKBOARD_S3_URL": self.url,
            "RISKBOARD_S3_KEY_ID": "riskboard",
            "RISKBOARD_S3_SECRET": self.secret,
        }

    def prepare(self):
        self.secret = secrets.token_hex(20)
        parts = ("master", "volume", "filer")
        names = ["s3.port.grpc", *(f"{part}.port{kind}" for part in parts for kind in ("", ".grpc"))]
        ports = set()
        while len(ports) < len(names):
            ports = (ports | {free_port()}) - {self.port}
        self.ports = dict(zip(names, ports, strict=True))
        credentials = [{"accessKey": "riskboard", "secretKey": self.secret}]
        identity = {"name": "riskboard", "credentials": credentials, "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def arguments(self):
        options = {
            **self.ports,
            "dir": self.folder,
            "ip": LOOPBACK,
            "ip.bind": LOOPBACK,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
            "volume.preStopSeconds": 0,
            "filer.localSocket": self.folder / "filer.sock",
            "s3": "true",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            "s3.config": self.folder / "s3.json",
            "s3.localSocket": self.folder / "s3.sock",
        }
        return ["server", *(f"-{name}={value}" for name, value in options.items())]

    def connect(self):
        import boto3
        from botocore.config import Config

        config = Config(retries={"total_max_attempts": 1}, proxies={}, read_timeout=20)
        keys = {"aws_access_key_id": "riskboard", "aws_secret_access_key": self.secret}
        return boto3.client("s3", "us-east-1", endpoint_url=self.url, config=config, **keys)

    def answers(self):
        from botocore.exceptions import BotoCoreError, ClientError

        with suppress(BotoCoreError, ClientError), closing(self.connect()) as client:
            if not client.list_buckets().get("Buckets"):
                client.create_bucket(Bucket=self.bucket)
            # A new server takes one write at once, then stalls for some 13 s while it makes more volumes.
            for _ in range(3):
                client.put_object(Bucket=self.bucket, Key="probe", Body=b"probe")
            client.delete_object(Bucket=self.bucket, Key="probe")
            return True
        return False

    def kill(self):
        super().kill()
        for port in getattr(self, "ports", {}).values():  # SeaweedFS has no option to put these elsewhere.
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink()

    def keys(self):
        with closing(self.connect()) as client:
            pages = client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket)
            return [item["Key"] for page in pages for item in page.get("Contents", [])]

    def flush(self):
        with closing(self.connect()) as client:
            for key in self.keys():
                client.delete_object(Bucket=self.bucket, Key=key)

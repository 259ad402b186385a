"""A MinIO on loopback, with keys of its own."""

import json
import os
import secrets
import socket
import subprocess
import time
import urllib.parse
from pathlib import Path
from xml.etree import ElementTree

REGION = "us-east-1"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Minio:
    def __init__(self, folder: Path):
        address = f"127.0.0.1:{free_port()}"
        self.endpoint = f"http://{address}"
        self.user, self.password = "tester", secrets.token_hex(16)
        self.process = subprocess.Popen(
            ["minio", "server", "--address", address, folder / "data"],
            env={
                "PATH": os.environ["PATH"],
                "HOME": str(folder),
                "MINIO_ROOT_USER": self.user,
                "MINIO_ROOT_PASSWORD": self.password,
                "MINIO_UPDATE": "off",
                "MINIO_BROWSER": "off",
                "MINIO_CALLHOME_ENABLE": "off",
            },
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def request(self, path: str, *options: str, service: str = "s3") -> str:
        command = ["curl", "--disable", "--silent", "--fail", "--noproxy", "*"]
        command += ["--aws-sigv4", f"aws:amz:{REGION}:{service}"]
        command += ["--user", f"{self.user}:{self.password}"]
        if service == "s3":
            command += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        url = f"{self.endpoint}/{path}"
        return subprocess.check_output([*command, *options, url], text=True)

    def create_bucket(self, name: str) -> None:
        """Waits for the server to come up."""
        deadline = time.monotonic() + 60
        while True:
            try:
                self.request(name, "--request", "PUT")
                return
            except subprocess.CalledProcessError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def keys_limited_to(self, bucket_policy: Path) -> dict[str, str]:
        """The environment of a client that may do only what the policy allows."""
        policy = json.loads(bucket_policy.read_text())
        for statement in policy["Statement"]:
            del statement["Principal"]
        form = {
            "Action": "AssumeRole",
            "Version": "2011-06-15",
            "Policy": json.dumps(policy),
        }
        answer = self.request("", "--data", urllib.parse.urlencode(form), service="sts")
        fields = {
            "AWS_ACCESS_KEY_ID": "AccessKeyId",
            "AWS_SECRET_ACCESS_KEY": "SecretAccessKey",
            "AWS_SESSION_TOKEN": "SessionToken",
        }
        document = ElementTree.fromstring(answer)
        return {"AWS_ENDPOINT_URL": self.endpoint, "AWS_REGION": REGION} | {
            variable: document.findtext(f".//{{*}}{field}", "")
            for variable, field in fields.items()
        }

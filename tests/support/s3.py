"""A throwaway S3 server on loopback."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx
import pytest
from s3fs import S3FileSystem

from tests.support.waiting import unused_port, wait_until

BUCKET = "justright"


@contextmanager
def running_s3() -> Iterator[S3FileSystem]:
    """Meanwhile the environment leads every S3 client to it, and to no account or other host."""
    port = unused_port()
    url = f"http://127.0.0.1:{port}"
    variables = {
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "*",
    }

    def has_bucket() -> bool:
        with suppress(httpx.TransportError):
            return httpx.put(f"{url}/{BUCKET}", trust_env=False).is_success
        return False

    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in variables.items():
            patch.setenv(name, value)
        command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, **quiet) as server:
            try:
                wait_until(has_bucket, "the S3 server to start")
                yield S3FileSystem(
                    key="dummy", secret="dummy", endpoint_url=url, use_listings_cache=False
                )
            finally:
                server.kill()

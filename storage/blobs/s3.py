"""Files in an S3 bucket, behind presigned links."""

import os
import secrets
import shutil
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from apostil.storage.blobs import Download
from apostil.storage.errors import MissingFile, StorageError

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_CONNECTIONS = 32


class S3Blobs:
    """`Blobs` in a bucket."""

    def __init__(self, bucket: str, endpoint_url: str | None, public_url: str | None) -> None:
        self._bucket = bucket
        # Unlike the AWS command line and the other SDKs, boto3 reads only AWS_DEFAULT_REGION.
        self._session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
        self._client = _client(self._session, endpoint_url, None, "path" if endpoint_url else "auto")
        self._client.meta.events.register("response-received.s3", self._note_region)
        self._link_url = public_url or endpoint_url
        self._signer = self._signer_for(self._client.meta.region_name)
        self._signer_change = threading.Lock()
        self._uploads = ThreadPoolExecutor(_CONNECTIONS)

    def put(self, files: Mapping[str, bytes | Path]) -> None:
        with _explained():
            list(self._uploads.map(self._put, files, files.values()))

    def read(self, name: str, start: int = 0, length: int | None = None) -> bytes:
        with _explained():
            if not start and length is None:
                return self._client.get_object(Bucket=self._bucket, Key=name)["Body"].read()
            span = f"bytes={start}-{'' if length is None else start + length - 1}"
            try:
                return self._client.get_object(Bucket=self._bucket, Key=name, Range=span)["Body"].read()
            except ClientError as error:
                if error.response["Error"]["Code"] == "InvalidRange":
                    return b""
                raise

    def local(self, name: str, scratch: Path) -> Path:
        path = scratch / secrets.token_hex(8)
        with _explained(), path.open("wb") as file:
            shutil.copyfileobj(self._client.get_object(Bucket=self._bucket, Key=name)["Body"], file, 1024**2)
        return path

    def copy(self, source: str, target: str) -> None:
        with _explained():
            self._client.copy_object(
                Bucket=self._bucket, Key=target, CopySource={"Bucket": self._bucket, "Key": source}
            )

    def delete(self, name: str) -> None:
        with _explained():
            for key in [key for key, _ in self.listing(name)] if name.endswith("/") else [name]:
                self._client.delete_object(Bucket=self._bucket, Key=key)

    def listing(self, prefix: str) -> Iterator[tuple[str, float]]:
        with _explained():
            for page in self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=prefix
            ):
                yield from (
                    (item["Key"], item["LastModified"].timestamp()) for item in page.get("Contents", [])
                )

    def link(self, download: Download, seconds: int, base_url: str) -> str:
        parameters = {
            "Bucket": self._bucket,
            "Key": download.name,
            "ResponseContentDisposition": download.disposition,
            "ResponseContentType": download.media_type,
            # Without the last word, two links signed in one second would be the same.
            "ResponseCacheControl": f"private, no-store, link={secrets.token_hex(4)}",
        }
        with _explained():
            return self._signer.generate_presigned_url("get_object", parameters, seconds)

    def _signer_for(self, region: str) -> "S3Client":
        """Returns the client that signs links. It is one apart, since host and region are signed too."""
        # Left to choose, boto3 links to AWS's global host, which does not serve the newer regions.
        on_aws = not self._link_url and ".amazonaws.com" in self._client.meta.endpoint_url
        return _client(self._session, self._link_url, region, "virtual" if on_aws else "path")

    def _note_region(self, parsed_response: dict[str, Any] | None, **_: Any) -> None:
        """Learns the bucket's region from an error. boto3 corrects its requests, but not its links."""
        if not parsed_response or "Error" not in parsed_response:
            return
        headers = parsed_response.get("ResponseMetadata", {}).get("HTTPHeaders", {})
        region = headers.get("x-amz-bucket-region") or parsed_response["Error"].get("Region")
        with self._signer_change:
            if region and region != self._signer.meta.region_name:
                self._signer = self._signer_for(region)

    def _put(self, name: str, content: bytes | Path) -> None:
        if isinstance(content, bytes):
            self._client.put_object(Bucket=self._bucket, Key=name, Body=content)
        else:
            with content.open("rb") as file:
                self._client.put_object(Bucket=self._bucket, Key=name, Body=file)


def _client(
    session: boto3.Session,
    endpoint_url: str | None,
    region: str | None,
    addressing: Literal["auto", "path", "virtual"],
) -> "S3Client":
    configuration = Config(
        signature_version="s3v4",
        s3={"addressing_style": addressing},
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        retries={"mode": "standard", "total_max_attempts": 3},
        connect_timeout=3,
        read_timeout=30,
        max_pool_connections=2 * _CONNECTIONS,
    )
    return session.client("s3", region_name=region, endpoint_url=endpoint_url, config=configuration)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if (code := error.response["Error"]["Code"]) == "NoSuchKey":
            raise MissingFile from None
        raise StorageError(
            f"S3 refused a request ({code}). Check the bucket, region and credentials."
        ) from error
    except (BotoCoreError, OSError) as error:
        raise StorageError(
            f"S3 cannot be used ({type(error).__name__}). Check its address and credentials."
        ) from error

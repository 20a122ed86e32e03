"""Downloading, against a server on loopback."""

# ruff: noqa: F811 - fixtures are imported

import hashlib
import io
import ssl
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from experiment_files import folder, write  # noqa: F401

from textda.data.corpora import download
from textda.data.corpora.corpus import Corpus
from textda.data.corpora.locate import locate
from textda.errors import TextdaError

CONTENT = b"text,label\n" * 20_000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/hang-up":
            return
        if self.path == "/down" or (self.path == "/busy" and len(self.server.requests) < 3):
            return self.send_error(503)
        if self.path not in self.server.files:
            return self.send_error(404)
        body = self.server.files[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:1000] if self.path == "/cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "BACKOFF_SECONDS", 0)
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("rows.csv", CONTENT)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.files = {
            "/good": CONTENT,
            "/busy": CONTENT,
            "/cut": CONTENT,
            "/other": b"other",
            "/zip": zipped.getvalue(),
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(folder, server):
    def fetch(*paths, data=None):
        urls = [f"http://127.0.0.1:{server.server_port}/{path}" for path in paths]
        write(
            folder / "mine.toml",
            f'obtain = "Ask the archive."\ndata.file = "rows.csv"\nhierarchy.category_columns = "a"\n'
            f'[download]\nurls = {urls}\nsha256 = "{hashlib.sha256(CONTENT).hexdigest()}"',
        )
        corpus = Corpus.from_toml(folder / "mine.toml")
        return locate(corpus, corpus.definition.data, data)

    return fetch


@pytest.mark.parametrize("path", ["good", "zip"])
def test_downloads_once(fetch, server, path):
    assert fetch(path).read_bytes() == fetch(path).read_bytes() == CONTENT
    assert server.requests == [f"/{path}"]


@pytest.mark.parametrize(
    ("path", "reason"),
    [("gone", "404"), ("down", "503"), ("cut", "cut short"), ("other", "checksum"), ("hang-up", "no connection")],
)
def test_a_failure_says_what_to_do_and_leaves_nothing(fetch, server, tmp_path, path, reason):
    with pytest.raises(TextdaError, match=reason) as error:
        fetch(path)
    place = tmp_path / "cache" / "corpora" / "mine"
    assert f"Ask the archive.\nPut the file in {place}" in str(error.value)
    assert not list(place.iterdir())
    assert fetch(path, "good").read_bytes() == CONTENT  # a rerun, and the second address


def test_local_copies_come_first(fetch, server, tmp_path, monkeypatch):
    (tmp_path / "store" / "mine").mkdir(parents=True)
    copy = tmp_path / "store" / "mine" / "rows.csv"
    copy.write_text("repacked")
    assert fetch("good", data=copy) == fetch("good", data=copy.parent) == fetch("good", data=tmp_path / "store") == copy
    with pytest.raises(TextdaError, match="Cannot find"):
        fetch("good", data=tmp_path)
    monkeypatch.setenv("TEXTDA_DATA", str(tmp_path / "store"))
    assert fetch("good") == copy
    assert not server.requests


def test_a_busy_server_is_asked_again(fetch, server):
    assert fetch("busy").read_bytes() == CONTENT
    assert server.requests == ["/busy"] * 3


def test_a_certificate_error_is_named(server, tmp_path, monkeypatch):
    def untrusted(*arguments, **options):
        raise ssl.SSLCertVerificationError(1, "certificate verify failed")

    monkeypatch.setattr(ssl.SSLContext, "wrap_socket", untrusted)
    with pytest.raises(TextdaError, match=r"certificate verify failed.*REQUESTS_CA_BUNDLE"):
        download.download([f"https://127.0.0.1:{server.server_port}/good"], "0" * 64, tmp_path / "rows.csv")

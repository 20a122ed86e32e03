"""The web service of docs/models.md, around a bundled model."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing

import pytest
from test_docs import ROOT, tokens
from tiny_encoder import write_encoder

from textda import AdaptiveTextClassifier


def post(port, body):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("POST", "/", body)
        response = connection.getresponse()
        return response.status, json.load(response)


def test_the_documented_service_answers_without_hub_or_cache(tmp_path):
    folder = write_encoder(tmp_path / "encoder", {"goal": 0, "match": 0, "bread": 1, "soup": 1})
    model = AdaptiveTextClassifier(encoder=folder).fit(["goal", "bread"], ["sport", "food"])
    model.save(tmp_path / "news.model", bundle=True)
    confidences = model.predict_proba(["match", "soup"]).max(axis=1)
    shutil.rmtree(folder)
    [program] = (each.content for each in tokens(ROOT / "docs/models.md") if "make_server" in each.content)
    (tmp_path / "service.py").write_text(program)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = os.environ | {"HF_HUB_OFFLINE": "1", "TEXTDA_VECTOR_CACHE_MB": "0", "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "service.py", str(port)], cwd=tmp_path, env=settings) as service:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if service.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            status, answers = post(port, '["match", "soup"]')
            assert (status, [each["label"] for each in answers]) == (200, ["sport", "food"])
            assert [each["confidence"] for each in answers] == pytest.approx(confidences)
            assert [post(port, body)[0] for body in ("not JSON", '"one text"', "[[]]")] == [400] * 3
        finally:
            service.kill()

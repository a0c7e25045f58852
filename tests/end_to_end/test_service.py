import subprocess

import httpx
import pytest

from tests.commands import BIN, free_port, json_lines, lookalike

KEY = {"Authorization": "Bearer sesame"}


@pytest.fixture(scope="module")
def client(shop):
    port = free_port()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOOKALIKE_API_KEY", "sesame")
        command = [BIN / "lookalike", "serve", "--port", str(port)]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    with server:
        try:
            assert "Serving version 1" in server.stdout.readline()
            yield httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=KEY, timeout=60)
        finally:
            server.terminate()


def test_health_has_the_version(client):
    assert client.get("/healthz").json()["version"] == 1


@pytest.mark.parametrize("verb", ["tag", "search"])
def test_http_answers_as_the_command_does(client, shop, verb):
    file = shop / "shirt/2.png"
    answer = client.post(f"/v1/{verb}", files={"photo": (str(file), file.read_bytes())})
    assert [answer.json()] == json_lines(verb, file)


def test_bad_requests_get_a_reason(client, shop):
    good = {"photo": (shop / "hat/0.png").read_bytes()}
    assert client.post("/v1/search?k=0", files=good).status_code == 422
    assert client.post("/v1/tag").status_code == 422
    assert client.post("/v1/tag", files=good, headers={"Authorization": "x"}).status_code == 401
    assert client.post("/v1/tag", files={"photo": bytes(51 * 2**20)}).status_code == 413


def test_an_uploads_name_is_never_opened(client, shop):
    answer = client.post("/v1/tag", files={"photo": (str(shop / "hat/0.png"), b"")})
    assert answer.status_code == 422
    assert "not a photo" in answer.json()["detail"]


def test_a_port_in_use_is_named(client):
    result = lookalike("serve", "--port", client.base_url.port, exit_code=1)
    assert "Can't listen on 127.0.0.1" in result.stderr


def test_an_open_address_needs_a_key(shop):
    result = lookalike("serve", "--host", "0.0.0.0", "--port", free_port(), exit_code=1)
    assert "Set LOOKALIKE_API_KEY" in result.stderr

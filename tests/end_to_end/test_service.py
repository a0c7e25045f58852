import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from io import BytesIO

import pytest
from PIL import ExifTags, Image

from tests.commands import free_port, json_lines, lookalike, serving
from tests.shops import encoded, photo

HAT = {"photo": encoded(photo("hat"))}


@pytest.fixture(scope="module")
def client(shop):
    origins = ["--allow-origin", "https://Shop.example/", "--allow-origin", "http://localhost:3000"]
    with serving("--queue", 2, *origins, LOOKALIKE_API_KEY="sesame") as client:
        client.headers["Authorization"] = "Bearer sesame"
        yield client


def test_health_has_the_version_and_needs_no_key(client):
    assert client.get("/healthz", headers={"Authorization": ""}).json()["version"] == 1


@pytest.mark.parametrize("path", ["/", "/metrics", "/docs", "/v1/products/hat-0/thumbnail"])
def test_the_key_covers_everything_else(client, path):
    assert client.get(path, headers={"Authorization": "Basic ="}).status_code == 401
    assert client.get(path, auth=("anyone", "sesame")).status_code == 200


@pytest.mark.parametrize("verb", ["tag", "search"])
def test_http_answers_as_the_command_does(client, shop, verb):
    file = shop / "shirt/2.png"
    answer = client.post(f"/v1/{verb}", files={"photo": (str(file), file.read_bytes())})
    assert [answer.json()] == json_lines(verb, file)


def test_a_product_has_lookalikes_with_thumbnails(client):
    answer = client.get("/v1/products/hat-0/similar?k=2&filter=label=shoe").json()
    assert [answer] == json_lines("search", "--id", "hat-0", "-k", 2, "--filter", "label=shoe")
    assert [result["label"] for result in answer["results"]] == ["shoe", "shoe"]
    assert Image.open(BytesIO(client.get(answer["results"][0]["thumbnail"]).content)).size == (
        48,
        64,
    )
    assert client.get("/v1/products/nothing/similar").status_code == 404


def test_a_box_picks_one_product_out_of_two(client):
    both = Image.new("RGB", (96, 64))
    both.paste(photo("hat"), (0, 0))
    both.paste(photo("shoe"), (48, 0))
    answers = (
        client.post(f"/v1/tag?box={box}", files={"photo": encoded(both)})
        for box in ("0,0,48,64", "0.5,0,1,1")
    )
    assert [answer.json()["label"] for answer in answers] == ["hat", "shoe"]


@pytest.mark.parametrize(
    "query", ["k=0", "diversity=nan", "filter=size=M", "box=1,2,3", "box=500,500,600,600"]
)
def test_a_bad_parameter_gets_a_reason(client, query):
    answer = client.post(f"/v1/search?{query}", files=HAT)
    assert (answer.status_code, bool(answer.json()["detail"])) == (422, True)


def test_a_preview_is_upright_and_tells_the_full_size(client):
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    content = encoded(Image.new("RGB", (3000, 1500)), "JPEG", exif=turned)
    answer = client.post("/v1/preview", files={"photo": content})
    assert Image.open(BytesIO(answer.content)).size == (640, 1280)
    assert answer.headers["Lookalike-Photo-Size"] == "1500x3000"
    huge = client.post("/v1/preview", files={"photo": encoded(Image.new("1", (15000, 10000)))})
    assert (huge.status_code, "too large to decode" in huge.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("origin", "allowed"),
    [("https://shop.example", True), ("http://localhost:3000", True), ("https://b.example", False)],
)
def test_only_the_allowed_origins_may_call(client, origin, allowed):
    asking = {"Access-Control-Request-Method": "POST", "Authorization": "", "Origin": origin}
    asking["Access-Control-Request-Headers"] = "authorization"
    assert client.options("/v1/search", headers=asking).status_code == (200 if allowed else 400)
    for key, status in (("sesame", 200), ("wrong", 401)):
        headers = {"Origin": origin, "Authorization": f"Bearer {key}"}
        answer = client.post("/v1/tag", files=HAT, headers=headers)
        assert answer.status_code == status
        assert answer.headers.get("Access-Control-Allow-Origin") == (origin if allowed else None)
        assert "Lookalike-Version" in answer.headers["Access-Control-Expose-Headers"]


def test_a_missing_or_huge_upload_is_refused(client):
    assert client.post("/v1/tag").status_code == 422
    assert client.post("/v1/tag", files={"photo": bytes(51 * 2**20)}).status_code == 413


def test_no_path_is_opened_for_a_caller(client, shop):
    answer = client.post("/v1/tag", files={"photo": (str(shop / "hat/0.png"), b"")})
    assert (answer.status_code, "not a photo" in answer.json()["detail"]) == (422, True)


def stall(client, stack):
    caller = stack.enter_context(socket.create_connection(("127.0.0.1", client.base_url.port)))
    caller.sendall(
        b"POST /v1/tag HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer sesame\r\nContent-Length: 9\r\n"
        b"Content-Type: multipart/form-data; boundary=x\r\nExpect: 100-continue\r\n\r\n"
    )
    assert b"100 Continue" in caller.recv(999)
    return caller


def test_others_are_answered_while_64_uploads_stall(client):
    with ExitStack() as stack:
        for _ in range(64):
            stall(client, stack)
        assert client.post("/v1/tag", files=HAT).json()["label"] == "hat"


def test_large_photos_get_answers_or_clear_refusals(client):
    phone = {"photo": encoded(Image.new("RGB", (12000, 9000), "red"), "JPEG")}
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda _: client.post("/v1/tag?box=0,0,0.2,0.2", files=phone), range(8))
        assert {200} <= {answer.status_code for answer in answers} <= {200, 503}
    answer = client.post("/v1/tag", files={"photo": encoded(Image.new("1", (15000, 10000)))})
    assert answer.status_code == 422
    assert "this PNG has 150 megapixels, and about 77 fit" in answer.json()["detail"]


@pytest.mark.parametrize(
    ("method", "path", "form", "reason"),
    [
        ("POST", "search?filters=label=hat", None, "Did you mean 'filter'"),
        ("POST", "tag?k=3", None, "no parameter 'k'"),
        ("POST", "search?k=1&k=2", None, "given 2 times"),
        ("POST", "search", {"k": "3"}, "go in the URL"),
        ("GET", "products/hat-0/similar", {"k": "3"}, "go in the URL"),
        ("GET", "products/hat-0/similar?id=hat-1", None, "no parameter 'id'"),
    ],
)
def test_no_parameter_is_ignored(client, method, path, form, reason):
    files = HAT if method == "POST" else None
    answer = client.request(method, f"/v1/{path}", data=form, files=files)
    assert (answer.status_code, reason in answer.json()["detail"]) == (422, True)


def test_every_answer_has_the_version(client):
    paths = ["/", "/healthz", "/metrics", "/v1/products/hat-0/thumbnail", "/no", "/v1/tag"]
    answers = [*map(client.get, paths), client.get("/", headers={"Authorization": ""})]
    answers += [client.post("/v1/tag", files={"photo": bytes(n)}) for n in (1, 51 * 2**20)]
    assert {answer.status_code for answer in answers} == {200, 401, 404, 405, 413, 422}
    assert {answer.headers["Lookalike-Version"] for answer in answers} == {"1"}


def test_an_explanation_is_a_picture(client):
    answer = client.post("/v1/explain", files=HAT)
    assert Image.open(BytesIO(answer.content)).size == (336, 448)
    assert answer.headers["Lookalike-Label"] == "hat"


def test_metrics_count_every_worker_and_sigterm_waits_for_no_stalled_upload(shop):
    with ExitStack() as stack:
        with serving("--workers", 2) as client:
            client.headers["Connection"] = "close"
            assert {client.post("/v1/tag", files=HAT).json()["label"] for _ in range(20)} == {"hat"}
            assert 'lookalike_photos_total{unsure="false"} 20.0' in client.get("/metrics").text
            abroad = client.get("/healthz", headers={"Origin": "https://shop.example"})
            assert "Access-Control-Allow-Origin" not in abroad.headers  # Off by default.
            caller = stall(client, stack)
        # The service has ended, and not because the upload timed out.
        assert b" 408 " not in caller.recv(999)


def test_a_port_in_use_is_named(client):
    result = lookalike("serve", "--port", client.base_url.port, exit_code=1)
    assert "Can't listen on 127.0.0.1" in result.stderr


def test_an_open_address_needs_a_key(shop):
    result = lookalike("serve", "--host", "0.0.0.0", "--port", free_port(), exit_code=1)
    assert "Set LOOKALIKE_API_KEY" in result.stderr

"""The service's peak memory under the largest uploads that it permits, and under stalled ones.

LOOKALIKE_HOME=HOME python -m benchmarks.uploads [KIND...]
"""

import re
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import httpx
from PIL import Image

from lookalike.photos.budget import decoding_cost
from lookalike.photos.decode import MAX_MEGAPIXELS
from lookalike.service.settings import MAX_DECODING_MEGAPIXELS, MAX_UPLOAD_MEGABYTES

KINDS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "jpeg": ("JPEG", "RGB", {}),
    "progressive": ("JPEG", "RGB", {"progressive": True}),
    "png": ("PNG", "RGB", {"compress_level": 1}),
    "png-alpha": ("PNG", "RGBA", {"compress_level": 1}),
    "webp": ("WEBP", "RGB", {"method": 0}),
    "avif": ("AVIF", "RGB", {"speed": 10}),
    "heic": ("HEIF", "RGB", {"enc_params": {"preset": "ultrafast"}}),
    "gif": ("GIF", "P", {}),
    "tiff": ("TIFF", "RGB", {"compression": "tiff_adobe_deflate", "strip_size": 2**30}),
    "bmp": ("BMP", "1", {}),
}
MAX_BYTES = MAX_UPLOAD_MEGABYTES * 2**20 - 1024
HEAD = (
    b"POST /v1/tag HTTP/1.1\r\nHost: x\r\nContent-Length: 50000000\r\n"
    b"Content-Type: multipart/form-data; boundary=x\r\n\r\n"
    b'--x\r\nContent-Disposition: form-data; name="photo"; filename="a"\r\n\r\n'
)


def encoded(kind: str, pixels: float) -> bytes:
    """On its side, so that decoding makes an upright copy."""
    format, mode, options = KINDS[kind]
    side, exif = int(pixels**0.5) // 16 * 16, Image.Exif()
    exif[0x0112] = 6
    image = Image.new(mode, (side, side), "teal")
    image.save(file := BytesIO(), format, exif=exif.tobytes(), **options)
    return file.getvalue()


def largest(kind: str, padded: bool) -> tuple[bytes, float]:
    budget = MAX_DECODING_MEGAPIXELS * 1e6 - padded * MAX_BYTES / 2
    per_pixel = decoding_cost(encoded(kind, 1024**2), 40) / 1024**2
    pixels = min(MAX_MEGAPIXELS * 1e6, budget / per_pixel)
    while decoding_cost(content := encoded(kind, pixels)) > budget:
        pixels *= 0.95
    return content.ljust(MAX_BYTES * padded, b"\0"), pixels / 1e6


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "lookalike.cli", "serve", "--port", str(port)]
    with ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        stack.callback(server.terminate)
        assert server.stdout and server.stdout.readline()

        def post(content: bytes, query: str = "") -> int:
            address = f"http://127.0.0.1:{port}/v1/search{query}"
            return httpx.post(address, files={"photo": content}, timeout=300).status_code

        def report(name: str, statuses: list[int]) -> None:
            status = Path(f"/proc/{server.pid}/status").read_text()
            peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) // 1024
            print(f"{name:36} {peak:5} MiB  {dict(Counter(statuses))}", flush=True)
            Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # Resets the peak.

        small = encoded("jpeg", 1e5)
        report("start, and one small photo", [post(small)])
        for kind in sys.argv[1:] or [*KINDS, "jpeg+", "png+", "webp+"]:
            # With a plus it is padded to the most bytes too, and so has fewer pixels.
            content, megapixels = largest(kind.rstrip("+"), kind.endswith("+"))
            with ThreadPoolExecutor(8) as pool:
                statuses = list(pool.map(post, [content] * 8, [""] * 7 + ["?box=0,0,0.1,0.1"]))
            report(f"8 x {kind}, {megapixels:.0f} MP, {len(content) / 2**20:.0f} MiB", statuses)
        for _ in range(64):
            with suppress(ConnectionError):
                stalled = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
                stalled.sendall(HEAD + bytes(20 * 2**20))
        report("64 stalled at 20 MiB, then 8 others", [post(small) for _ in range(8)])
        started = time.monotonic()
        server.terminate()
        server.wait()
        print(f"SIGTERM ends it in {time.monotonic() - started:.1f} s")


if __name__ == "__main__":
    main()

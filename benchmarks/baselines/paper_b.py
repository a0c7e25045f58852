"""Paper B's recommender in plain Keras: DINOv2-small and flat L2, behind FastAPI.

python -m benchmarks.baselines.paper_b PRODUCTS --port PORT
It is for timing. A flat search takes as long whatever the vectors are, so they are random.
"""

import socket
from contextlib import redirect_stdout

import click
import faiss
import numpy as np
import uvicorn
from fastapi import FastAPI, UploadFile

from benchmarks.baselines.backbone import SIZE, faster_way, frozen, read_pixels


@click.command(help=__doc__)
@click.argument("products", type=int)
@click.option("--port", required=True, type=int)
def main(products: int, port: int) -> None:
    with redirect_stdout(None):
        model = frozen("facebook/dinov2-small")
    forward = faster_way(model, np.zeros((1, SIZE, SIZE, 3), np.uint8))
    index = faiss.IndexFlatL2(width := model.output_shape[1])
    index.add(np.random.default_rng(0).standard_normal((products, width), np.float32))
    app = FastAPI()

    @app.post("/v1/search")
    def search(photo: UploadFile) -> list[int]:
        return index.search(forward(read_pixels(photo.file)[None]), 10)[1][0].tolist()

    listener = socket.create_server(("127.0.0.1", port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print("Ready", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()

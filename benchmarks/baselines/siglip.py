"""The rival: SigLIP 2 at 224 pixels in PyTorch, logistic regression, flat FAISS and FastAPI.

It runs in an environment of its own. It takes the commands, routes and home that lookalike does,
so that one script drives both.
"""

import csv
import json
import os
import pickle
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import batched
from pathlib import Path
from threading import Lock
from time import perf_counter
from typing import IO, Any

import click
import faiss
import numpy as np
import torch
import uvicorn
from fastapi import FastAPI, UploadFile
from numpy.typing import NDArray
from PIL import Image
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits
from transformers import AutoProcessor, SiglipTextModel, SiglipVisionModel

WEIGHTS, REVISION = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
# PyTorch's dynamic int8 is faster than f32, but its embeddings have a cosine of 0.70 with these.
DTYPE = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
BATCH, K, RERANKED, CALIBRATION_BINS = 32, 10, 1000, 15
PENALTIES, TAG_WEIGHTS = (0.1, 0.01, 0.001), (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
# Of keywords beside the words' cosine, and of both beside a photo. Chosen as lookalike's were: on
# the typed queries, and on myntra's rows outside the test split.
KEYWORD_WEIGHT, TEXT_WEIGHT = 0.1, 30
Array = NDArray[Any]
_running = Lock()  # One forward pass at a time, on every core.


@cache
def load(part: Any) -> Any:
    return part.from_pretrained(WEIGHTS, revision=REVISION, dtype=DTYPE)


@torch.inference_mode()
def forward(tower: Any, **inputs: Any) -> Array:
    with _running:
        return torch.nn.functional.normalize(load(tower)(**inputs).pooler_output.float()).numpy()


def embed_photos(photos: Sequence[str | IO[bytes]]) -> Array:
    def read(photo: str | IO[bytes]) -> Image.Image:
        (image := Image.open(photo)).draft("RGB", (224, 224))
        return image.convert("RGB")

    batches = (
        load(AutoProcessor)(images=list(map(read, batch)), return_tensors="pt").to(DTYPE)
        for batch in batched(photos, BATCH, strict=False)
    )
    return np.vstack([forward(SiglipVisionModel, **batch) for batch in batches])


def embed_text(text: str) -> Array:
    padded = {"padding": "max_length", "max_length": 64, "truncation": True}
    tokens = load(AutoProcessor)(text=[text.lower()], return_tensors="pt", **padded)
    return forward(SiglipTextModel, input_ids=tokens.input_ids)


@dataclass
class Model:
    """`columns` has the catalog's cells. The first of `heads` is the label's."""

    columns: dict[str, Array]
    embeddings: Array
    heads: dict[str, LogisticRegression]
    tag_weight: float = 0

    def index(self, rows: Array | slice) -> faiss.Index:
        """Each product's embedding, and its values in the catalog, one-hot."""
        values = [self.columns[c][rows, None] == head.classes_ for c, head in self.heads.items()]
        vectors = np.hstack([self.embeddings[rows], *values], dtype=np.float32)
        (index := faiss.IndexFlatIP(vectors.shape[1])).add(vectors)
        return index

    def nearest(self, index: faiss.Index, photos: Array, tags: int, k: int = K) -> list[Array]:
        """Scores and rows: by cosine, re-ranked by what the first `tags` heads predict."""
        predicted = [
            head.predict_proba(photos) * self.tag_weight * (number < tags)
            for number, head in enumerate(self.heads.values())
        ]
        return index.search(np.hstack([photos, *predicted], dtype=np.float32), k)

    def agreement(self, asking: Array, findable: Array, tags: int) -> Array:
        """By column, query and result, whether the two have the same value."""
        found = findable[self.nearest(self.index(findable), self.embeddings[asking], tags)[1]]
        return np.array(
            [self.columns[c][found] == self.columns[c][asking, None] for c in self.heads]
        )

    def answer(self, photo: Array, found: Array) -> dict[str, Any]:
        label, head = next(iter(self.heads.items()))
        results = [{"id": self.columns["id"][n], "label": self.columns[label][n]} for n in found]
        return {"label": head.predict(photo[None])[0], "unsure": False, "results": results}


class TextIndex:
    """By the cosine with each product's photo, and TF-IDF of trigrams in its title and cells."""

    def __init__(self, model: Model) -> None:
        cells = [own for name, own in model.columns.items() if name not in ("id", "image", "split")]
        self.trigrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True)
        self.postings = self.trigrams.fit_transform(
            map(" ".join, zip(*cells, strict=True))
        ).T.tocsr()
        self.embeddings = model.embeddings

    def scores(self, text: str) -> Array:
        [keywords] = (self.trigrams.transform([text]) @ self.postings).toarray()
        return self.embeddings @ embed_text(text)[0] + KEYWORD_WEIGHT * keywords


def fit(model: Model, names: Sequence[str]) -> None:
    """The penalties and the tags' weight are chosen on a fifth of the training rows."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(model.columns["split"] != "test"))
    held_out, rest = np.split(rows, [len(rows) // 5])
    x = model.embeddings
    for name in names:
        y = model.columns[name]
        heads = [
            LogisticRegression(alpha=alpha, max_iter=500).fit(x[rest], y[rest])
            for alpha in PENALTIES
        ]
        model.heads[name] = max(heads, key=lambda head: head.score(x[held_out], y[held_out]))
    scores = {}
    for model.tag_weight in TAG_WEIGHTS:
        scores[model.tag_weight] = model.agreement(held_out, rest, len(names)).all(axis=0).mean()
    model.tag_weight = max(scores, key=scores.__getitem__)
    for name in names:
        model.heads[name].fit(x[rows], model.columns[name][rows])


def read_catalog(catalog: Path) -> dict[str, Array]:
    """A table, or a folder of splits with class folders in them."""
    if catalog.is_dir():
        rows = [
            {"image": str(file), "label": file.parent.name, "split": file.parent.parent.name}
            for file in sorted(catalog.glob("*/*/*.jpg"))
        ]
    else:
        rows = list(csv.DictReader(catalog.read_text().splitlines()))
    images = [str((catalog.parent / row["image"]).absolute()) for row in rows]
    columns = {"id": images, "split": ["train"] * len(rows)}
    columns |= {name: [row[name] for row in rows] for name in rows[0]} | {"image": images}
    return {name: np.array(cells) for name, cells in columns.items()}


def in_home(name: str) -> Path:
    (home := Path(os.environ["LOOKALIKE_HOME"])).mkdir(parents=True, exist_ok=True)
    return home / f"{name}.pickle"


def trained() -> Model:
    return pickle.loads(in_home("model").read_bytes())


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("catalog", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--label", default="label")
@click.option("--attributes", default="")
@click.option("--config", expose_value=False, help="Has no effect.")
def train(catalog: Path, label: str, attributes: str) -> None:
    columns, file = read_catalog(catalog), in_home("embeddings")
    known = pickle.loads(file.read_bytes()) if file.exists() else {}
    if new := [image for image in columns["image"] if image not in known]:
        known.update(zip(new, embed_photos(new), strict=True))
        file.write_bytes(pickle.dumps(known))
    model = Model(columns, np.array([known[image] for image in columns["image"]]), {})
    fit(model, [label, *filter(None, attributes.split(","))])
    in_home("model").write_bytes(pickle.dumps(model))


@main.command()
@click.option("--json", is_flag=True, expose_value=False)
@click.option("--name", expose_value=False, help="Has no effect.")
def status() -> None:
    """The test split's metrics, by lookalike's names for them. `train` spends no time on these."""
    model, metrics = trained(), {}
    is_test = model.columns["split"] == "test"
    test, others = np.flatnonzero(is_test), np.flatnonzero(~is_test)
    for number, (name, head) in enumerate(model.heads.items() if len(test) else ()):
        right = head.predict(x := model.embeddings[test]) == model.columns[name][test]
        metrics[f"attribute_accuracy/{name}" if number else "accuracy"] = right.mean()
        if not number:
            sure = head.predict_proba(x).max(axis=1)
            gaps = np.bincount((sure * CALIBRATION_BINS).astype(int), sure - right)
            metrics["calibration_error"] = np.abs(gaps).sum() / len(test)
            for method, tags in {"search": len(model.heads), "pixel_search": 0}.items():
                same = model.agreement(test, others, tags)
                metrics[f"{method}_precision_at_10"] = same[0].mean()
                metrics[f"{method}_all_match_at_10"] = same.all(axis=0).mean()
    print(json.dumps({"metrics": {name: float(value) for name, value in metrics.items()}}))


@main.command()
@click.argument("photos", nargs=-1)
def tag_rate(photos: Sequence[str]) -> None:
    """Photos a second, without imports, loading or warming up."""
    head = next(iter(trained().heads.values()))
    embed_photos(photos[:1])
    started = perf_counter()
    head.predict(embed_photos(photos))
    print(len(photos) / (perf_counter() - started))


@main.command()
@click.argument("photos", nargs=-1)
@click.option("--json", is_flag=True, expose_value=False)
def search(photos: Sequence[str]) -> None:
    """For the very product, which tags would only push down."""
    model, embeddings = trained(), embed_photos(photos)
    _, found = model.nearest(model.index(slice(None)), embeddings, tags=0)
    for answer in map(model.answer, embeddings, found, strict=True):
        print(json.dumps(answer))


@main.command()
@click.option("--port", required=True, type=int)
def serve(port: int) -> None:
    threadpool_limits(1, "blas")  # Its idle threads would spin on PyTorch's cores.
    model, app = trained(), FastAPI()
    index, words = model.index(slice(None)), TextIndex(model)

    @app.post("/v1/search")
    def by_photo(photo: UploadFile, text: str = "") -> dict[str, Any]:
        embedding = embed_photos([photo.file])
        if not text:
            return model.answer(
                embedding[0], model.nearest(index, embedding, len(model.heads))[1][0]
            )
        # Words may ask for another colour, so with them only the label re-ranks.
        [scores], [found] = model.nearest(index, embedding, 1, RERANKED)
        order = np.argsort(-scores - TEXT_WEIGHT * words.scores(text)[found])
        return model.answer(embedding[0], found[order[:K]])

    @app.get("/v1/search")
    def by_words(text: str) -> dict[str, Any]:
        found = np.argpartition(-words.scores(text), range(K))[:K]
        return {"results": [{"id": model.columns["id"][n]} for n in found]}

    listener = socket.create_server(("127.0.0.1", port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print("Ready", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()

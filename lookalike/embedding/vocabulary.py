"""The things that the detector looks for, which are the same for every catalog."""

from lookalike.storage.stored import Stored


class GarmentKind(Stored):
    """An outfit has one of each kind at most, and no two kinds that `cover` the same.

    The detector's scores run lower for some words than for others, so each has its `threshold`.
    """

    name: str
    words: list[str]
    threshold: float
    covers: list[str] = []
    is_clothing: bool = False
    is_carried: bool = False


def _kind(words: str, threshold: float, **traits: object) -> GarmentKind:
    listed = words.split(", ")
    return GarmentKind(name=listed[0], words=listed, threshold=threshold, **traits)


def _clothing(words: str, threshold: float, *covers: str) -> GarmentKind:
    return _kind(words, threshold, covers=covers, is_clothing=True)


KINDS = [
    _clothing("top, shirt, t shirt, blouse, tank top, polo shirt, tunic, kurta", 0.045),
    _clothing("sweater, cardigan, hoodie, sweatshirt", 0.075),
    _clothing("jacket, coat, blazer", 0.06),
    _clothing("dress, gown, sari, jumpsuit", 0.05, "hips"),
    _clothing("skirt, miniskirt", 0.07, "hips", "legs"),
    _clothing("shorts", 0.08, "hips", "legs"),
    _clothing("trousers, pants, jeans, leggings, sweatpants", 0.08, "legs"),
    _clothing("swimsuit, bikini", 0.25),
    _kind("shoes, shoe, boot, sneaker, sandal, high heels, footwear, flip flops", 0.1),
    _kind("bag, handbag, purse, clutch bag, backpack, tote bag, wallet", 0.1, is_carried=True),
    _kind("umbrella", 0.25, is_carried=True),
    _kind("sunglasses, glasses", 0.1),
    _kind("hat, cap, beanie", 0.1),
    _kind("scarf", 0.2),
    _kind("belt", 0.2),
    _kind("tie, necktie, bow tie", 0.2),
    _kind("watch", 0.15),
    _kind("gloves", 0.3),
    _kind("socks, stockings", 0.3),
    _kind("necklace", 0.25),
    _kind("bracelet", 0.25),
    _kind("earrings", 0.3),
]
PEOPLE = ["person", "man", "woman", "child", "boy", "girl"]


def detector_prompts() -> list[str]:
    """In the order of the detector's outputs: each kind's words, and then people."""
    words = [word for kind in KINDS for word in kind.words]
    return [f"a photo of a {word}" for word in (*words, *PEOPLE)]

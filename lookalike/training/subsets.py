"""What each subset of the members would score, and cost."""

from collections.abc import Sequence
from itertools import combinations
from timeit import repeat

import numpy as np

from lookalike.embedding.cache import FeatureCache
from lookalike.embedding.encoder import Encoder, distinct
from lookalike.evaluation.metrics import accuracy
from lookalike.models.member import Member
from lookalike.training.ensemble import OutOfFold

# Ten members have 1,023 subsets. Of more, only the small subsets and the whole are listed.
MAX_MEMBERS = 10


def score_subsets(
    members: Sequence[Member], votes: OutOfFold, cache: FeatureCache
) -> list[dict[str, object]]:
    """Each subset votes by its average. Members that share an encoder pay for it once."""
    voters = list(votes.by_member)
    costs = {e.key: _milliseconds(e, cache) for e in distinct(members[n].encoder for n in voters)}
    sizes = range(1, len(voters) + 1) if len(voters) <= MAX_MEMBERS else (1, 2, len(voters))
    table: list[dict[str, object]] = []
    for subset in (subset for size in sizes for subset in combinations(voters, size)):
        average = np.mean([votes.by_member[n] for n in subset], axis=0)
        cost = sum(costs[key] for key in {members[n].encoder.key for n in subset})
        table.append(
            {
                "members": " + ".join(members[n].name for n in subset),
                "accuracy": round(accuracy(average, votes.labels), 4),
                "ms_per_photo": round(cost, 2),
            }
        )
    return table


def _milliseconds(encoder: Encoder, cache: FeatureCache) -> float:
    forward = cache.compiled(encoder)
    photo = np.zeros((1, encoder.size, encoder.size, 3), np.uint8)
    return 1000 * min(repeat(lambda: forward(photo), number=1, repeat=3))

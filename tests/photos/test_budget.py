from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from lookalike.errors import OversizedError
from lookalike.photos.box import Box
from lookalike.photos.budget import UNLIMITED, PixelBudget, decoding_cost
from lookalike.photos.decode import FORMATS
from tests.commands import wait_for
from tests.shops import encoded, photo

LARGE = Image.new("RGB", (2816, 2816), "teal")


def test_a_jpeg_costs_what_is_drafted_unless_it_is_progressive():
    baseline, progressive = (
        decoding_cost(encoded(LARGE, "JPEG", progressive=flag)) for flag in (False, True)
    )
    assert baseline < 2816**2 / 10
    assert progressive - baseline == pytest.approx(2816**2 * 3 / 4, rel=0.02)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_photo_fits_a_budget_of_its_cost_and_no_less(kind):
    cost = decoding_cost(content := encoded(photo(), kind))
    with (budget := PixelBudget(cost)).decoded(content) as image:
        assert (image.size, budget.free) == ((48, 64), 0)
    assert budget.free == cost
    with pytest.raises(OversizedError, match=kind), PixelBudget(cost - 1).decoded(content):
        pass


def test_a_photo_waits_for_room():
    content = encoded(photo())
    budget = PixelBudget(1.5 * decoding_cost(content))

    def free_while_decoding():
        with budget.decoded(content):
            return budget.free

    with ThreadPoolExecutor(1) as pool:
        with budget.decoded(content):
            second = pool.submit(free_while_decoding)
            wait_for(budget._turn.locked)
            assert not second.done()
        assert second.result() == 0.5 * decoding_cost(content)


@pytest.mark.parametrize(("budget", "side"), [(UNLIMITED, 352), (PixelBudget(4e6), 88)])
def test_a_box_gets_as_much_detail_as_fits(budget, side):
    with Box(0, 0, 352, 352).cut_from(encoded(LARGE, "JPEG"), budget) as part:
        assert part.size == (side, side)

"""The page in both browsers, against a real service that has a key and is under a path prefix."""

from base64 import b64encode
from urllib.parse import parse_qs, urlsplit

import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

from tests.commands import serving, train
from tests.service.browsers import PHONE, Page, chromium, firefox
from tests.service.proxy import proxying
from tests.shops import encoded, photo, write_folders

KEY = "sesame"
COLOURS = {"hat": "Red", "shirt": "Green", "shoe": "Blue"}
LONG_TITLE = "<b>A bag</b> with a title that goes on for much longer than one line of a card"
HALVES = {"hat": [0, 0, 480, 640], "shoe": [480, 0, 960, 640]}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = write_folders(tmp_path_factory.mktemp("page"), dict.fromkeys(COLOURS, 12) | {"bag": 1})
    lines = ["id,image,label,title,colour,gender,price,link"]
    lines += [f"bag/?,bag/0.png,bag,{LONG_TITLE},,,99.00 USD,javascript:alert(1)"]
    lines += [
        f"{label}-{n},{label}/{n}.png,{label},A {label} for {gender},{colour},{gender},"
        f"{10 + n}.50 USD,https://shop.example/{label}/{n}"
        for label, colour in COLOURS.items()
        for n, gender in enumerate(["Men", "Women"] * 6)
    ]
    (folder / "catalog.csv").write_text("\n".join(lines))
    both = Image.new("RGB", (960, 640))
    for label, box in HALVES.items():
        both.paste(photo(label).resize((480, 640)), box)
    for suffix in ("jpg", "tif", "heic"):
        both.save(folder / f"both.{suffix}")
    return folder


@pytest.fixture(scope="module")
def service(files):
    train(files, "page", files / "catalog.csv")
    with serving("--name", "page", LOOKALIKE_API_KEY=KEY) as client:
        client.headers["Authorization"] = f"Bearer {KEY}"
        yield client


@pytest.fixture(scope="module", params=[chromium, firefox])
def driver(request):
    with request.param() as driver:
        driver.set_script_timeout(120)
        yield driver


@pytest.fixture
def proxy(service):
    with proxying(service) as proxy:
        yield proxy


@pytest.fixture
def page(driver, proxy):
    """Each test has a port, and so a browser's storage, of its own."""
    errors = []
    handler = driver.script.add_javascript_error_handler(lambda error: errors.append(error.text))
    yield Page(driver, proxy.address)
    driver.script.remove_javascript_error_handler(handler)
    driver.get("about:blank")
    assert not errors


@pytest.fixture
def outfit(service, proxy, files):
    """Stands in for the detector, which would see no garments in these drawings."""
    proxy.answer("/v1/catalog", 200, service.get("/v1/catalog").json() | {"finds_outfits": True})
    garments = [
        {"box": box, "label": label, "confidence": 0.9, "results": answer.json()["results"][:5]}
        for label, box in HALVES.items()
        for answer in [service.post("/v1/search", files={"photo": encoded(photo(label))})]
    ]
    proxy.answer("outfit=true", 200, {"photo": "photo", "garments": garments})
    return files / "both.jpg"


def asked(page, name):
    return parse_qs(urlsplit(page.driver.current_url).query).get(name, [])


def box_of(page):
    return [float(at) for box in asked(page, "box") for at in box.split(",")]


def drag(page, start, end, pointer="mouse"):
    """Between two points of the photo, in fractions."""
    page.find("#results .card")  # Until then, a message that the service is slow may move it.
    frame = page.rect("#frame.loaded")
    actions = ActionBuilder(page.driver, PointerInput(pointer, pointer), duration=50)
    for (x, y), then in ((start, "pointer_down"), (end, "pointer_up")):
        at = round(frame["x"] + x * frame["width"]), round(frame["y"] + y * frame["height"])
        # The pause keeps a swipe from ending in a fling.
        getattr(actions.pointer_action.move_to_location(*at).pause(0.1), then)()
    actions.perform()


def test_words_and_a_photo_search_alone_or_together(page, proxy, files):
    page.open().find("#examples img")
    assert page.violations() == []
    page.find("#words").send_keys("shoe", Keys.ENTER)
    page.shows("shoe", 3)
    page.upload(files / "hat/0.png")
    page.find("#tags dd")
    assert page.find("#heading").text == "Like your photo, “shoe”"
    assert "text=shoe" in [address for address in proxy.asked if "/search" in address][-1]
    page.click("#attached")
    page.shows("shoe", 3)
    assert not page.all("#subject")


@pytest.mark.parametrize("way", ["drop", "paste"])
def test_a_photo_is_dropped_or_pasted(page, way):
    page.open().run(
        """const data = new DataTransfer();
        data.items.add(new File([Uint8Array.from(atob(arguments[1]), c => c.charCodeAt(0))], 'a'));
        const event = new Event(arguments[0], {bubbles: true, cancelable: true});
        document.body.dispatchEvent(Object.assign(event, {dataTransfer: data, clipboardData: data}))
        """,
        way,
        b64encode(encoded(photo("shirt"))).decode(),
    )
    page.shows("shirt", 3)


def test_back_forward_and_reload_keep_the_photo_and_its_crop(page, files):
    page.open().upload(files / "both.jpg")
    drag(page, (0.52, 0.02), (0.98, 0.98))
    page.until(lambda: box_of(page) == pytest.approx([0.52, 0.02, 0.98, 0.98], abs=0.01))
    page.shows("shoe", 3)
    page.click("#results .card > a")
    page.find("#heading", "Like A shoe")
    page.driver.refresh()
    page.find("#heading", "Like A shoe")
    page.driver.back()
    page.find("#heading", "Like this part")
    page.shows("shoe", 3)
    assert page.rect("#box")["width"] == pytest.approx(0.46 * page.rect("#frame")["width"], abs=4)
    page.driver.back()
    page.find("#heading", "Like your photo")
    page.driver.back()
    page.find("#welcome")
    page.driver.forward()
    page.find("#tags dd")


def test_a_shared_address_has_the_query_or_says_that_it_had_a_photo(page, files):
    page.open("?id=hat-0&filter=gender=Women&filter=label=shoe&k=3&one_per_style=true")
    page.shows("A shoe for Women", 3)
    page.click("#more")
    page.shows("A shoe for Women", 6)
    assert len(page.all("#chosen button")) == 3
    page.open("?photo=elsewhere&box=0,0,0.5,0.5&filter=gender=Women")
    page.find("#notice", "had a photo")
    page.upload(files / "hat/0.png")
    page.shows("A hat for Women", 3)
    assert (page.all("#notice"), box_of(page)) == ([], [])


def test_facets_are_picked_and_a_bad_number_is_named(page):
    page.open("?id=hat-0").click("#facets button", "Gender")
    assert page.all("#facets button", give="element.textContent") == (
        ["Label", "Gender", "Colour", "Price", "Options"]
    )
    page.click("#panel label", "Women")
    page.shows("Women", 18)
    page.click("#facets button", "Price")
    least, most = page.all("#panel input")
    most.send_keys("ten", Keys.ENTER)
    page.find("#range-error", "“ten” isn't a number")
    assert page.violations() == []
    most.clear()
    most.send_keys("12,5")
    least.send_keys("20", Keys.ENTER)
    page.find("#range-error", "20 is more than 12.5")
    least.send_keys(Keys.BACKSPACE, Keys.BACKSPACE, Keys.ENTER)
    page.until(lambda: page.all(".price", give="element.textContent") == ["11.50 USD"] * 3)
    page.click("#chosen button", "Gender: Women")
    page.until(lambda: len(page.titles()) == 5)  # Men's again, as the hat is.
    assert asked(page, "filter") == ["price=..12.5"]


def test_results_on_screen_belong_to_the_query_on_screen(page, proxy):
    page.open("?id=hat-0").shows("hat", 3)
    page.click("#facets button", "Label")
    with proxy.holding("label=shoe"):
        page.click("#panel label", "shoe")
        page.until(lambda: proxy.count("label=shoe"))
        assert page.titles() == []
        page.click("#panel label", "shoe")
        page.click("#panel label", "shirt")
        page.shows("shirt", 6)
    proxy.answer("label=bag", 500, {})
    page.shows("shirt", 6)
    page.click("#panel label", "bag")
    page.find("#problem", "Something went wrong in the service")
    assert page.titles() == []


def test_a_card_has_its_whole_title_as_text_its_price_and_only_a_web_link(page):
    page.open("?id=hat-0&filter=label=bag").shows(LONG_TITLE)
    whole = "element.scrollWidth <= element.clientWidth && element.clientHeight > 40"
    assert page.all("#results .name", give=whole) == [True]
    assert (page.find(".price").text, page.all(".shop")) == ("99.00 USD", [])
    page.click("#results .card > a")
    page.find("#nothing", "No product passes")
    page.click("#chosen button")
    assert page.find(".shop").get_attribute("href").startswith("https://shop.example/")
    page.until(lambda: page.find("#results img").get_property("naturalWidth") == 48)


@pytest.mark.parametrize("name", ["both.heic", "both.tif"])
def test_any_format_is_previewed_in_its_shape_cropped_and_chosen_again(page, files, name):
    page.open().upload(files / name)
    frame = page.rect("#frame.loaded")
    assert frame["width"] / frame["height"] == pytest.approx(1.5, abs=0.02)
    drag(page, (0.48, 0.98), (0.02, 0.02))
    page.find("#heading", "Like this part")
    page.shows("hat", 3)
    page.upload(files / name)
    page.find("#heading", "Like your photo")


def test_an_outfit_is_marked_after_the_plain_search_and_each_garment_is_chosen(page, proxy, outfit):
    with proxy.holding("&outfit=true"):
        page.open().upload(outfit)
        page.find("#results .card")
        assert not page.all(".mark")
    page.find("#announcement", "Choose from: hat, shoe")
    mark, frame = page.rect(".mark + .mark"), page.rect("#frame")
    assert (mark["x"] - frame["x"], mark["width"]) == pytest.approx([frame["width"] / 2] * 2, abs=1)
    before = proxy.count("/search")
    page.click(".mark + .mark .dot")
    page.shows("shoe", 5)
    page.click("#outfit button", "hat")
    page.shows("hat", 5)
    assert (len(page.titles()), proxy.count("/search")) == (5, before)
    assert page.violations() == []
    page.driver.refresh()
    page.find("#outfit [aria-pressed=true]", "hat")
    page.click("#uncrop")
    page.find("#heading", "Like your photo")


def test_results_stay_when_garments_cannot_be_found(page, proxy, outfit):
    proxy.answer("&outfit=true", 503, {})
    page.open().upload(outfit)
    page.find("#outfit", "busy")
    assert page.titles()
    del proxy.rules["&outfit=true"]
    page.click("#outfit button", "Try again")
    page.find("#outfit li", "shoe")


def test_grad_cam_names_its_label_and_goes_on_beside_a_search(page, proxy, files):
    headers = {"content-type": "image/png", "lookalike-label": "H%C3%BCte"}
    proxy.rules["/v1/explain"] = lambda: (200, encoded(photo()), headers)  # Spares TensorFlow.
    page.open().upload(files / "both.jpg")
    with proxy.holding("/v1/search?k=24&box"):
        drag(page, (0.02, 0.02), (0.48, 0.98))
        page.click("#why")
        page.find("#explanation", "sees “Hüte”")
    page.shows("hat", 3)
    crop = box_of(page)
    page.driver.back()
    page.until(lambda: not page.all("#explanation"))
    assert (box_of(page), proxy.count("box="), bool(page.titles())) == (crop, 2, True)

    page.click("#results .card > a")
    with proxy.holding("explain"):
        page.click("#why")
        page.click("#facets button", "Gender")
        page.click("#panel label", "Women")
        page.shows("Women", 3)
        page.find("#explanation", "Drawing")
    page.find("#explanation img")
    page.click("#why")
    assert (page.all("#explanation"), proxy.count("/explain")) == ([], 2)
    page.find("#heading", "Like A hat")


def test_on_a_phone_results_and_errors_are_in_view_and_a_swipe_scrolls(page, proxy, outfit):
    page.open(size=PHONE).find("#shoot")
    page.upload(outfit, "camera")
    page.find("#outfit li")
    first, second = page.rect("#results .card"), page.rect("#results .card + .card")
    assert first["y"] == second["y"] < PHONE[1] - 150
    assert page.run("return document.documentElement.scrollWidth") <= PHONE[0]
    assert page.violations() == []
    page.click("#crop")
    page.find("#box span")
    drag(page, (0.85, 0.85), (0.5, 0.95), "touch")
    page.until(lambda: box_of(page) == pytest.approx([0.15, 0.15, 0.5, 0.95], abs=0.02))
    page.click("#crop", "Done")
    crop = box_of(page)
    drag(page, (0.1, 0.9), (0.4, 0.05), "touch")
    if page.driver.name == "chrome":  # Firefox's simulated touches never scroll.
        page.until(lambda: page.run("return scrollY") > 0)
    assert box_of(page) == crop
    proxy.answer("k=48", 503, {})
    page.click("#more")
    assert 0 < page.rect("#problem p")["bottom"] < PHONE[1] / 2


def test_the_keyboard_crops_filters_and_follows_a_product(page, files):
    page.open().upload(files / "both.jpg")
    page.tab_to("#crop")
    assert page.all(":focus", give="getComputedStyle(element).outlineStyle") == ["solid"]
    page.press(Keys.ENTER, Keys.LEFT * 8, Keys.UP * 5)
    resizing = ActionChains(page.driver, duration=0).key_down(Keys.SHIFT)
    resizing.send_keys(Keys.LEFT * 8, Keys.DOWN * 11).key_up(Keys.SHIFT).perform()
    assert page.violations() == []
    page.press(Keys.ENTER)
    assert box_of(page) == [0, 0.025, 0.5, 1]
    page.shows("hat", 3)
    page.tab_to("#facets button", "Gender")
    page.press(Keys.ENTER, Keys.TAB, Keys.TAB, Keys.SPACE, Keys.ESCAPE)
    page.find("#announcement", "18 products")
    page.tab_to("#results .card > a")
    page.press(Keys.ENTER)
    page.find("#heading:focus", "Like A hat for Women")


def test_a_stopped_busy_or_slow_service_is_named_and_can_be_tried_again(page, proxy):
    proxy.hang_up("/v1/")
    page.open("?id=hat-0").find("#problem", "isn't answering")
    assert page.violations() == []
    proxy.answer("/v1/", 503, {"detail": "The queue is full."})
    page.click("#problem button", "Try again")
    page.find("#problem", "busy")
    with proxy.holding("/v1/"):
        page.run("const wait = setTimeout; window.setTimeout = (act, ms) => wait(act, ms / 100)")
        page.click("#problem button", "Try again")
        page.find("#problem", "slow to answer")
    page.shows("hat", 3)
    assert not page.all("#problem p")


def test_a_bad_file_or_address_is_named(page, files, tmp_path):
    page.open("?id=hat-0&k=many").find("#problem", "“many” can't be the number of results")
    page.click("#problem button", "Reset")
    page.shows("hat", 3)
    with (huge := tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(51 * 2**20)
    page.choose(huge)
    page.find("#problem", "too large: it has 51 MB")
    page.upload(files / "catalog.csv")
    page.find("#problem", "Not a photo in a known format")
    page.find("#problem button", "Choose another photo")
    page.open("?id=gone").find("#problem", "No product has the id")
    page.click("#problem button", "Start again")
    page.find("#welcome")


def test_the_page_works_with_the_key_as_a_password(driver, service, files):
    page = Page(driver, f"http://anyone:{KEY}@127.0.0.1:{service.base_url.port}/")
    page.open().upload(files / "hat/0.png")
    page.shows("hat", 3)
    page.until(lambda: page.find("#results img").get_property("naturalWidth") == 48)


def test_docs_come_from_this_host_and_send_the_key_that_they_are_given(page, proxy):
    page.open("docs").click("button.authorize")
    page.find(".modal-ux input").send_keys("wrong", Keys.ENTER)
    page.click(".modal-ux .btn-done")
    page.click(".opblock-summary-control", "/v1/catalog")
    page.click("button.execute")
    page.find(".live-responses-table .response-col_status", "401")
    page.find(".request-url", f"{proxy.address}v1/catalog")
    loaded = page.run("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert all(address.startswith(proxy.address) for address in loaded)


@pytest.mark.parametrize("path", ["/", "/docs", "/static/index.html"])
def test_the_browser_is_told_to_refuse_other_hosts_and_inline_scripts(service, path):
    policy = service.get(path).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy

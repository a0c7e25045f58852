"""The docs' way from an export to product pages, and the shop's judgments of the result."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest

from lookalike.tracking.connection import connect
from tests.commands import SMALL_MEMBER, json_lines, lookalike, serving, status, wait_for
from tests.shops import photo

PAGE = (Path(__file__).parents[2] / "docs/recommendations.md").read_text()
NAME = ["--name", "pages"]
KINDS = {"H": ("Hoodies", "hat"), "SH": ("Shorts", "shoe")}


def write_export(folder):
    """Magento's: three styles of each kind for men and for women, each in two colours."""
    (photos := folder / "pub/media/catalog/product").mkdir(parents=True)
    rows = [
        [
            "sku",
            "product_type",
            "categories",
            "name",
            "price",
            "base_image",
            "url_key",
            "additional_attributes",
            "configurable_variations",
        ]
    ]
    for gender in ("Men", "Women"):
        for code, (kind, shape) in KINDS.items():
            for style in (f"{gender[0]}{code}0{n}" for n in range(1, 4)):
                shared = [f"Default Category/{gender}/{kind}", style, 20 + int(style[-1])]
                for colour in ("Black", "Gray"):
                    photo(shape, 70_000 + len(rows)).save(
                        photos / (file := f"{style}-{colour}.png")
                    )
                    rows.append(
                        [
                            f"{style}-{colour}",
                            "simple",
                            *shared,
                            f"/{file}",
                            "",
                            f"color={colour}",
                            "",
                        ]
                    )
                variations = "|".join(f"sku={style}-{c},color={c}" for c in ("Black", "Gray"))
                rows.append(
                    [style, "configurable", *shared, f"/{style}-Black.png", style, "", variations]
                )
    with (folder / "export.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    """What each command of the page printed. They get a small member, and a name of their own."""
    write_export(folder := tmp_path_factory.mktemp("pages"))
    for name, text in re.findall(r"Save this as `(.*?)`:\n\n```yaml\n(.*?)```", PAGE, re.DOTALL):
        own = f"name: pages\nmembers: [{json.dumps(SMALL_MEMBER)}]\n" * (name == "shop.yaml")
        (folder / name).write_text(text + own)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        outputs = {}
        for line in re.findall(r"^lookalike (?!serve)(.*)", PAGE, re.MULTILINE):
            outputs[line] = lookalike(*shlex.split(line), *NAME * ("--config" not in line)).stdout
        yield outputs


def test_no_page_shows_the_other_gender_or_its_own_style(printed):
    for page in json_lines("search", "--all", *NAME):
        styles = [result["id"].partition(":")[0] for result in page["results"]]
        assert len({page["id"].partition(":")[0], *styles}) == 6
        assert {style[0] for style in styles} == {page["id"][0]}
    assert printed["refresh"].strip() == "No new version."


def test_the_file_the_command_and_the_service_agree_as_the_rules_change(printed):
    [arguments] = re.findall(r"^lookalike serve (.*)", PAGE, re.MULTILINE)
    [path] = re.findall(r"^curl '.*?8000(.*)'", PAGE, re.MULTILINE)
    first = json.loads(printed["search --id MH01:Black --rules rules.yaml --json"])["results"][0]
    assert (first["id"].partition(":")[0], first["rule"]) == ("MSH01", "matching shorts")
    with Path("recommendations.csv").open() as file:
        exported = [row["lookalike"] for row in csv.DictReader(file) if row["id"] == "MH01:Black"]

    Path("hidden.txt").write_text("")
    with serving(*shlex.split(arguments), "--hide", "hidden.txt", *NAME) as client:

        def served():
            return [result["id"] for result in client.get(path).json()["results"]]

        assert served() == exported
        Path("hidden.txt").write_text("MH02")
        Path("rules.yaml").write_text("- pin: [WH03, gone]")
        wait_for(lambda: served()[0].startswith("WH03") and "MH02" not in str(served()))
        files = ["--rules", "rules.yaml", "--hide", "hidden.txt"]
        for page in json_lines("search", "--all", *files, *NAME):
            assert client.get("/v1/products/similar", params={"id": page["id"]}).json() == page
        assert "lookalike_rules_unmatched 1.0" in client.get("/metrics").text

        Path("rules.yaml").write_text("- pin: [")
        wait_for(lambda: 'reading the rules"} 1.0' in client.get("/metrics").text)
        assert served()[0].startswith("WH03")
    assert "valid YAML" in lookalike("search", "--all", *files, *NAME, exit_code=1).output


def test_versions_and_another_system_are_scored_on_judgments(printed):
    Path("judgments.csv").write_text(
        "text,photo,id,result\n"
        "WSH02,,,WSH02:Black\nWSH02,,,WSH02-Gray\n"
        ",pub/media/catalog/product/MH03-Gray.png,,MH03:Gray\n"
        ",,gone,MH03:Gray\n"
    )
    Path("theirs.csv").write_text("text,result\nWSH02,MH01:Gray\nwsh02,WSH02:Gray\n")
    ours, theirs = json_lines("evaluate", "judgments.csv", "--against", "theirs.csv", *NAME)
    assert [(line["system"], line["queries"]) for line in (ours, theirs)] == [
        ("version 1", 3),
        ("theirs.csv", 3),
    ]
    assert ours["metrics"] == pytest.approx(
        {"precision@10": 0.1, "recall@10": 2 / 3, "ndcg@10": 2 / 3, "mrr": 2 / 3}
    )
    assert theirs["metrics"]["mrr"] == pytest.approx(1 / 6)
    assert (
        "against version 1, p = "
        in lookalike("evaluate", "judgments.csv", "--against", "theirs.csv", *NAME).stdout
    )

    experiment = (client := connect()).get_experiment_by_name("pages").experiment_id
    run, _ = client.search_runs([experiment], "attributes.run_name LIKE '%evaluate'")
    files = {file.path for file in client.list_artifacts(run.info.run_id)}
    assert files == {"queries.csv", "against-1-gained.jpg", "against-1-lost.jpg"}


def test_the_gate_refuses_a_version_that_is_worse_on_the_judgments(printed):
    """Shoppers search by name, and the next export has lost the names."""
    styles = [f"{g}{code}0{n}" for g in "MW" for code in KINDS for n in range(1, 4)]
    words = [
        "amber",
        "birch",
        "cedar",
        "dune",
        "ember",
        "fjord",
        "grove",
        "heath",
        "inlet",
        "juniper",
        "kelp",
        "larch",
    ]
    export, named = Path("export.csv").read_text(), Path("export.csv").read_text()
    for style, word in zip(styles, words, strict=True):
        named = re.sub(f"(Hoodies|Shorts),{style},", rf"\1,{word},", named)
    rows = [f"{word},{style}:Black" for style, word in zip(styles, words, strict=True)]
    Path("names.csv").write_text("\n".join(["text,result", *rows]))
    Path("judged.yaml").write_text("gate: {judgments: names.csv}")

    Path("export.csv").write_text(named)
    lookalike("refresh", "--config", "judged.yaml", *NAME)
    assert status("pages")["metrics"]["judgments/recall_at_10"] == 1
    Path("export.csv").write_text(export)
    assert (
        "nDCG@10 on the shop's judgments is 0.0%" in lookalike("refresh", *NAME, exit_code=3).output
    )

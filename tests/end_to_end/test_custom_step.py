"""The example in docs/custom-steps.md, run as it stands."""

import re
import shlex
from pathlib import Path

from lookalike.tracking.connection import connect
from lookalike.tracking.registry import Registry
from tests.commands import run, write_config
from tests.shops import write_table

PAGE = Path(__file__).parents[2] / "docs/custom-steps.md"


def test_a_step_of_ones_own_logs_to_the_pipelines_run(tmp_path):
    snippets = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE))
    (tmp_path / "my_pipeline.py").write_text(snippets["python"])
    table = write_table(tmp_path, {"hat": 8, "shoe": 8, "bag": 1})
    lost = "".join(f"lost-{n},lost.png,hat,,train\n" for n in range(3))
    table.write_text(table.read_text().replace("A bag", "") + lost)
    write_config(tmp_path, name="custom", catalog={"source": str(table)})

    done = run(*shlex.split(snippets["sh"]), cwd=tmp_path)

    record = connect().get_run(Registry("custom").champion().run_id)
    assert record.info.status == "FINISHED"
    assert record.data.metrics["untitled_products"] == 1
    assert {"accuracy", "seconds/check_titles"} <= record.data.metrics.keys()
    assert record.info.run_name == f"{tmp_path.name}/catalog.csv: train, version 1"
    [given] = record.inputs.dataset_inputs
    assert given.dataset.digest == record.data.params["data_fingerprint"]
    for name, content in {"untitled.txt": "bag-0", "problems.csv": "lost-2"}.items():
        [file] = re.findall(rf"/\S+/{name}", done.stdout + done.stderr)
        assert content in Path(file).read_text()

"""The page. Its events run in the browser and call /v1, like any other client.

So Gradio keeps no session and no upload, and its routes that fetch links or open files stay shut.
"""

from pathlib import Path

import gradio as gr
from fastapi import FastAPI
from starlette.datastructures import MutableHeaders
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HERE = Path(__file__).parent
PATHS = (
    "/",
    "/config",
    "/theme.css",
    "/favicon.ico",
    "/manifest.json",
    "/assets/{file:path}",
    "/static/{file:path}",
    "/svelte/{file:path}",
)
THIS_HOST_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:"

PICKER = """
<div id="drop"><div id="frame" hidden><img id="photo" alt="The query"><div id="box" hidden></div>
</div><p id="hint"></p><label>Choose a photo<input type="file" accept="image/*,.heic"></label></div>
<div id="examples"></div>
"""


def add_page(app: FastAPI) -> None:
    own = gr.mount_gradio_app(
        FastAPI(openapi_url=None),
        _layout(),
        "",
        footer_links=[],
        run_history=False,
        ssr_mode=False,
        css_paths=HERE / "page.css",
        head=f"<script>{(HERE / 'page.js').read_text()}</script>",
    )
    app.router.routes += [Route(path, _Confined(own), methods=["GET"]) for path in PATHS]


def _layout() -> gr.Blocks:
    with gr.Blocks(title="lookalike", analytics_enabled=False, fill_width=True) as page:
        gr.HTML('<h1>lookalike</h1><span id="about"></span>', elem_id="heading")
        with gr.Row():
            with gr.Column(scale=1, min_width=320):
                gr.HTML(PICKER, js_on_load="lookalike.start(element)")
                gr.HTML('<div id="tags"></div>', js_on_load=None)
                explain = gr.Button("Show why (Grad-CAM)", size="md", elem_id="explain")
            with gr.Column(scale=3):
                with gr.Row(equal_height=True):
                    filters = gr.Dropdown(
                        label="Filters",
                        info="Pick values, or type a range like price=10..50",
                        multiselect=True,
                        allow_custom_value=True,
                        scale=3,
                        elem_id="filters",
                    )
                    k = gr.Slider(1, 60, 15, step=1, label="Results", min_width=200)
                    diversity = gr.Slider(0, 1, 0, step=0.1, label="Diversity", min_width=200)
                    one_per_style = gr.Checkbox(label="One per style", min_width=130, scale=0)
                gr.HTML('<p id="message"></p><div id="results"></div>', js_on_load=None)
        controls = [filters, k, diversity, one_per_style]
        for control in controls:
            control.change(None, controls, js="(...values) => { lookalike.refine(...values) }")  # type: ignore[attr-defined]
        explain.click(None, js="() => { lookalike.explain() }")
        page.load(None, outputs=filters, js="() => lookalike.filterChoices()")
    return page


class _Confined:
    """Has the browser itself refuse anything from another host."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = THIS_HOST_ONLY
            await send(message)

        # Gradio reads a file named by the query's `deep_link`.
        await self._app({**scope, "query_string": b""}, receive, with_policy)

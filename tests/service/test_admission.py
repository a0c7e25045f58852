import asyncio

import httpx
from fastapi import FastAPI, UploadFile

from lookalike.service.admission import Admission

START = b'--x\r\nContent-Disposition: form-data; name="photo"; filename="a"\r\n\r\n'
FORM = {"Content-Type": "multipart/form-data; boundary=x"}


class Service:
    """Has one place in its queue, and answers while `open` is set."""

    def __init__(self, **options):
        app, self.open, self.working = FastAPI(), asyncio.Event(), asyncio.Event()
        self.open.set()

        @app.post("/")
        async def work(photo: UploadFile):
            self.working.set()
            await self.open.wait()

        app.add_middleware(Admission, queue=1, max_bytes=1000, **options)
        self.client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://x")

    async def post(self, size=1, stalled=None):
        async def body():
            yield START + bytes(size)
            if stalled:
                stalled.set()
                await asyncio.Event().wait()
            yield b"\r\n--x--\r\n"

        return (await self.client.post("/", content=body(), headers=FORM)).status_code


def test_a_silent_upload_times_out():
    assert asyncio.run(Service(timeout=0.01).post(stalled=asyncio.Event())) == 408


def test_a_stalled_upload_holds_no_place_and_gives_up_its_bytes():
    async def scenario():
        service, stalled = Service(), asyncio.Event()
        first = asyncio.create_task(service.post(700, stalled))
        await stalled.wait()
        assert (await service.post(), first.done()) == (200, False)
        assert (await service.post(400), await first) == (200, 503)
        assert [await service.post(size) for size in (1000, 900)] == [503, 200]

    asyncio.run(scenario())


def test_a_full_queue_answers_503_and_recovers():
    async def scenario():
        service = Service()
        service.open.clear()
        first = asyncio.create_task(service.post())
        await service.working.wait()
        assert await service.post() == 503
        service.open.set()
        assert (await first, await service.post()) == (200, 200)

    asyncio.run(scenario())

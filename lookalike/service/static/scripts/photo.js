// A stored photo, with a picture of it that this browser can show.
import { request } from "./service.js";
import { recall } from "./store.js";

let last = null;

/** Null if this browser doesn't have it. `width` and `height` are of the upright, full-size photo. */
export async function openPhoto(key, signal) {
  if (last?.key === key) return last;
  const file = await recall(key);
  if (!file) return null;
  // Browsers and the service turn a JPEG upright alike. Other formats differ, or can't be shown.
  const own = file.type === "image/jpeg" && (await load(file).catch(() => null));
  const preview = own ? { picture: own, width: own.naturalWidth, height: own.naturalHeight } : await fromService(file, signal);
  signal.throwIfAborted();
  if (last) URL.revokeObjectURL(last.picture.src);
  return (last = { key, file, ...preview });
}

async function fromService(photo, signal) {
  const { body, headers } = await request("/v1/preview", { photo, signal });
  const [width, height] = headers.get("Lookalike-Photo-Size").split("x").map(Number);
  return { picture: await load(body), width, height };
}

function load(blob) {
  return new Promise((resolve, reject) => {
    const picture = new Image();
    Object.assign(picture, { onload: () => resolve(picture), onerror: reject, src: URL.createObjectURL(blob) });
  });
}

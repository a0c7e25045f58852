// Requests to the service, and their failures in plain words.
import { sentence } from "./wording.js";

const TIMEOUT_MS = 300_000; // As long as the service waits for an upload.
const UNREACHABLE = "The service isn't answering. It may be stopped, or you may be offline.";
const TOO_SLOW = "The service took too long to answer.";
const BY_STATUS = {
  401: "The service needs its key. Try again, and give the key as the password.",
  408: "The photo took too long to upload.",
  413: "This photo is too large for the service.",
  429: "The service is busy just now.",
  500: "Something went wrong in the service.",
  502: UNREACHABLE,
  503: "The service is busy just now.",
  504: TOO_SLOW,
};
const PARAMETERS = { k: "number of results", diversity: "variety", text: "words" };

export class Problem extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** Beside the page, under any path prefix; and without a password, which `fetch` refuses. */
export const at = (path) => new URL(`.${path}`, location.origin + location.pathname);

/** Gives the body, which is JSON or a picture, and the headers. With `photo` it is a POST. */
export async function request(path, { parameters = [], photo, signal } = {}) {
  const address = at(path);
  for (const [name, value] of parameters) if (value) address.searchParams.append(name, value);
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const options = { signal: signal ? AbortSignal.any([signal, timeout]) : timeout };
  if (photo) {
    Object.assign(options, { method: "POST", body: new FormData() });
    options.body.append("photo", photo, "photo");
  }
  try {
    const response = await fetch(address, options);
    if (!response.ok) throw new Problem(await reason(response), response.status);
    const isPicture = response.headers.get("Content-Type")?.startsWith("image/");
    return { body: await (isPicture ? response.blob() : response.json()), headers: response.headers };
  } catch (error) {
    if (error instanceof Problem || signal?.aborted) throw error;
    throw new Problem(timeout.aborted ? TOO_SLOW : UNREACHABLE);
  }
}

async function reason(response) {
  if (response.status in BY_STATUS) return BY_STATUS[response.status];
  const { detail } = await response.json().catch(() => ({}));
  if (typeof detail === "string") return sentence(detail.replace(/^photo: /, ""));
  if (!Array.isArray(detail)) return `The service answered with error ${response.status}.`;
  const [{ loc, input, msg }] = detail;
  const name = PARAMETERS[loc.at(-1)] ?? loc.at(-1);
  return `“${input}” can't be the ${name}. ${sentence(msg.replace(/^(Input|String)/, "It").replace(/, unable.*/, ""))}`;
}

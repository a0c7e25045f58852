// The query lives in the address alone, so Back, Forward, reload and a shared link all agree.

export const PAGE = 24;
const TEXTS = ["text", "id", "photo", "k", "diversity"];
const FLAGS = ["garment", "one_per_style", "include_sold_out", "why"];
export const NO_SUBJECT = { id: "", photo: "", box: null, garment: false, why: false, k: "" };
export const NO_OPTIONS = { filters: [], k: "", diversity: "", one_per_style: false, include_sold_out: false };

let onChange;

/** `photo` is a key in this browser's own store, and `box` is in fractions of that photo. */
export function current() {
  const given = new URLSearchParams(location.search);
  const query = { filters: [...new Set(given.getAll("filter"))], box: parseBox(given.get("box")) };
  for (const name of TEXTS) query[name] = given.get(name) ?? "";
  for (const name of FLAGS) query[name] = given.get(name) === "true";
  return query.photo ? { ...query, id: "" } : { ...query, box: null, garment: false };
}

export function addressOf(query) {
  const pairs = [...TEXTS, "box", ...FLAGS].filter((name) => query[name]).map((name) => [name, query[name]]);
  const search = new URLSearchParams([...pairs, ...query.filters.map((filter) => ["filter", filter])]);
  return `./${pairs.length || query.filters.length ? "?" : ""}${search}`;
}

/** Changes the query. With `replace`, Back skips the one that it leaves. */
export function go(changes, { replace = false } = {}) {
  const address = addressOf({ ...current(), ...changes });
  rememberScroll();
  history[replace || address === addressOf(current()) ? "replaceState" : "pushState"](null, "", address);
  onChange();
}

/** Calls the listener now and at each change; on a return, with how far the page had been scrolled. */
export function follow(listener) {
  onChange = listener;
  const arrive = () => listener(history.state?.scroll);
  history.scrollRestoration = "manual"; // The browser would try before the results are there.
  addEventListener("popstate", arrive);
  addEventListener("pagehide", rememberScroll);
  arrive();
}

export const rounded = (box) => box.map((at) => Number(Math.min(1, Math.max(0, at)).toFixed(4)));

function rememberScroll() {
  history.replaceState({ scroll: scrollY }, "");
}

function parseBox(text) {
  const box = text?.split(",").map(Number);
  const isValid = box?.length === 4 && box.every((at) => at >= 0 && at <= 1) && box[0] < box[2] && box[1] < box[3];
  return isValid ? box : null;
}

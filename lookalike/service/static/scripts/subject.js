// The photo or product that is being searched with, and what the model sees in it.
import { byId, fill, make } from "./dom.js";
import { at } from "./service.js";
import { columnName, percent } from "./wording.js";

const MAX_TAGS = 6;
const picture = byId("photo");
const miniature = byId("attached").firstElementChild;

picture.onload = () => {
  byId("frame").style.setProperty("--ratio", picture.naturalWidth / picture.naturalHeight);
  byId("frame").classList.add("loaded");
};

export const thumbnailPath = (id) => `/v1/products/thumbnail?${new URLSearchParams({ id })}`;

/** Without `photo`, a query's photo is left blank: it is still being opened, or can't be. */
export function showSubject(query, photo) {
  const source = query.id ? at(thumbnailPath(query.id)).href : photo?.picture.src;
  byId("subject").hidden = !query.id && !query.photo;
  byId("subject").classList.toggle("product", Boolean(query.id));
  picture.alt = query.id ? "The product that you chose" : "Your photo";
  if (source === picture.src) return;
  byId("frame").classList.remove("loaded");
  for (const image of [picture, miniature]) {
    if (source) image.src = source;
    else image.removeAttribute("src");
  }
}

export function clearTags() {
  fill(byId("tags"));
}

export function showTags(answer, catalog) {
  const values = { ...answer.attributes, [catalog.label_column]: answer.label };
  const confidences = { ...answer.confidences, [catalog.label_column]: answer.confidence };
  // A product has every column of the catalog, its description too.
  const guessed = Object.keys(values).filter((column) => !answer.id || confidences[column] < 1);
  const useful = [catalog.label_column, ...catalog.facets.map((facet) => facet.column), ...guessed];
  const rows = [...new Set(useful)].filter((column) => values[column]).slice(0, MAX_TAGS).map((column) =>
    make("div", {},
      make("dt", {}, columnName(column)),
      make("dd", {}, values[column],
        guessed.includes(column) && make("small", { title: "Confidence" }, ` ${percent(confidences[column])}`))));
  fill(byId("tags"),
    rows.length > 0 && make("dl", {}, rows),
    answer.unsure && make("p", { className: "unsure" }, "Unsure: hard to tell, or unlike this catalog."));
}

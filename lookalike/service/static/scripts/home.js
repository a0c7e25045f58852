// What the page offers before anything is asked.
import { byId, fill, make, pill } from "./dom.js";
import { go } from "./query.js";
import { productLink } from "./results.js";
import { counted } from "./wording.js";

const SUGGESTIONS = 6;

export function fillHome(catalog) {
  const labels = catalog.facets.find((facet) => facet.column === catalog.label_column)?.values ?? [];
  fill(byId("suggestions"), labels.slice(0, SUGGESTIONS).map(({ value }) =>
    make("li", {}, pill({ onclick: () => go({ text: value }) }, value))));
  fill(byId("examples"), catalog.example_products.map((product) =>
    make("li", { className: "card" }, productLink(product))));
  byId("about").textContent = `${counted(catalog.products, "product")}, version ${catalog.version}`;
}

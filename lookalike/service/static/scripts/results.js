// The grid of products, and the heading that says which query they answer.
import { byId, fill, icon, make } from "./dom.js";
import { inPlace } from "./intake.js";
import { announce } from "./messages.js";
import { NO_SUBJECT, PAGE, addressOf, current, go } from "./query.js";
import { at } from "./service.js";
import { columnName, counted, productName } from "./wording.js";

const MAX_RESULTS = 1000;
const PLACEHOLDERS = 12;
const grid = byId("results");

/** Takes the last query's results away at once, unless this one only asks for more of them. */
export function awaitResults(query, isMore) {
  grid.ariaBusy = "true";
  byId("count").textContent = "Searching…";
  byId("nothing").hidden = true;
  if (isMore) return;
  byId("more").hidden = true;
  showHeading(query);
  fill(grid, Array.from({ length: PLACEHOLDERS }, () => make("li", { className: "placeholder", ariaHidden: "true" })));
}

export function showResults(query, answer, catalog) {
  const { results } = answer;
  const asked = Number(query.k || PAGE);
  const firstNew = document.activeElement === byId("more") && grid.querySelectorAll(".card").length;
  showHeading(query, answer);
  fill(grid, results.map((result) => card(result, catalog)));
  grid.ariaBusy = "false";
  byId("count").textContent = counted(results.length, "product");
  byId("nothing").textContent = query.filters.length ? "No product passes these filters. Try removing one." : "Nothing was found.";
  byId("nothing").hidden = results.length > 0;
  byId("more").hidden = results.length < asked || asked >= MAX_RESULTS;
  byId("more").onclick = () => go({ k: Math.min(asked + PAGE, MAX_RESULTS) }, { replace: true });
  if (firstNew) (grid.children[firstNew] ?? grid.lastChild)?.firstChild.focus({ preventScroll: true });
  announce(results.length ? `${byId("heading").textContent}: ${byId("count").textContent}.` : byId("nothing").textContent);
}

export function clearResults() {
  fill(grid).ariaBusy = "false";
  byId("count").textContent = "";
  byId("more").hidden = byId("nothing").hidden = true;
}

/** Leads to more products like this one. */
export function productLink(product) {
  const changes = { ...NO_SUBJECT, id: product.id, text: "" };
  const href = addressOf({ ...current(), ...changes });
  return make("a", { href, onclick: inPlace(() => go(changes)), title: "More like this", draggable: false },
    make("img", { src: at(product.thumbnail), alt: "", loading: "lazy", draggable: false }),
    make("span", { className: "name" }, productName(product)));
}

function showHeading(query, answer = {}) {
  const words = query.text && `“${query.text}”`;
  let subject = "";
  if (query.id) subject = `Like ${answer.title ?? "this product"}`;
  else if (query.garment && answer.box) subject = `${answer.label} from your photo`;
  else if (query.photo) subject = query.box ? "Like this part of your photo" : "Like your photo";
  byId("heading").textContent = [subject, words].filter(Boolean).join(", ");
  document.title = `${byId("heading").textContent} · lookalike`;
}

function card(result, catalog) {
  const cells = { ...result.attributes, [catalog.label_column]: result.label };
  const price = cells[catalog.price_column];
  const shared = result.shared.filter((column) => column !== catalog.price_column && cells[column] !== productName(result));
  return make("li", { className: "card" },
    productLink(result),
    make("p", { className: "offer" },
      price && make("b", { className: "price" }, price),
      /^https?:\/\//i.test(result.link) &&
        make("a", { className: "shop", href: result.link, target: "_blank", rel: "noreferrer" },
          "View", make("span", { className: "unseen" }, ` ${productName(result)} in the shop`), icon("out"))),
    make("p", { className: "shared" },
      make("span", { className: "score", title: "Score, from 0 to 1" },
        make("span", { className: "unseen" }, "Score "), result.score.toFixed(2)),
      shared.slice(0, 3).map((column) =>
        make("span", { title: `The same ${columnName(column).toLowerCase()}` }, cells[column]))));
}

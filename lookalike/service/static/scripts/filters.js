// The row of facets, the one that is open, and the filters in use.
import { byId, fill, icon, make, pill } from "./dom.js";
import { refine } from "./intake.js";
import { optionsPanel, rangePanel, valuesPanel } from "./panels.js";
import { current } from "./query.js";
import { columnName } from "./wording.js";

const MAX_FACETS_AT_FIRST = 5;
const panel = byId("panel");
let open = null; // Its button, and how to bring it up to date with a query.
let buttons = new Map();

export function offerFacets({ facets }) {
  buttons = new Map(facets.map((facet) =>
    [facet, opener(columnName(facet.column), () => (facet.range ? rangePanel : valuesPanel)(facet))]));
  const later = facets.length > MAX_FACETS_AT_FIRST + 1 ? [...buttons.values()].slice(MAX_FACETS_AT_FIRST) : [];
  const more = pill({ hidden: !later.length }, "More filters");
  more.onclick = () => {
    for (const button of later) button.hidden = false;
    later[0].focus();
    more.hidden = true;
  };
  for (const button of later) button.hidden = true;
  fill(byId("facets"), [...buttons.values()], more, opener("Options", optionsPanel));
  panel.onkeydown = byId("facets").onkeydown = (event) => {
    if (event.key !== "Escape") return;
    open?.button.focus();
    closeFacet();
  };
}

export function showFilters(query) {
  for (const [{ column }, button] of buttons) {
    button.classList.toggle("active", query.filters.some((filter) => filter.startsWith(`${column}=`)));
  }
  open?.update(query);
  const without = (filter) => ({ filters: query.filters.filter((other) => other !== filter) });
  const chips = [
    ...query.filters.map((filter) => chip(described(filter), without(filter))),
    query.one_per_style && chip("One per style", { one_per_style: false }),
    query.include_sold_out && chip("With sold out", { include_sold_out: false }),
    query.diversity && chip(`Variety: ${query.diversity}`, { diversity: "" }),
  ];
  fill(byId("chosen"), chips);
}

export function closeFacet() {
  if (open) open.button.ariaExpanded = "false";
  open = null;
  fill(panel).hidden = true;
}

function opener(name, build) {
  const button = pill({ ariaExpanded: "false" }, name, icon("down"));
  button.setAttribute("aria-controls", panel.id);
  button.onclick = () => {
    const wasOpen = open?.button === button;
    closeFacet();
    if (wasOpen) return;
    const { content, update } = build();
    open = { button, update };
    button.ariaExpanded = "true";
    const fields = make("fieldset", { tabIndex: -1 }, make("legend", { className: "unseen" }, name), content);
    fill(panel, fields).hidden = false;
    update(current());
    fields.focus({ preventScroll: true }); // Or Tab would pass every other facet first.
  };
  return button;
}

function chip(text, changes) {
  const onclick = () => {
    byId("heading").focus({ preventScroll: true });
    refine(changes);
  };
  return make("li", {}, pill({ onclick, ariaLabel: `Remove ${text}` }, make("span", {}, text), icon("close")));
}

function described(filter) {
  const [, column, value] = filter.match(/^([^<>=]*[^<>=!])=(.*)$/s) ?? [];
  if (!column) return filter;
  const [, least, most] = value.match(/^(-?[\d.]*?)\.\.(-?[\d.]*)$/) ?? [];
  const range = least && most ? `${least} to ${most}` : least ? `from ${least}` : most && `up to ${most}`;
  return `${columnName(column)}: ${range || value}`;
}

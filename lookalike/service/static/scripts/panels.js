// What opens under a facet. Each gives its content, and an `update` that makes it show a query.
import { make, pill } from "./dom.js";
import { refine } from "./intake.js";
import { current } from "./query.js";
import { columnName } from "./wording.js";

const MAX_VALUES_WITHOUT_FINDER = 20;
// A comma before three digits may part thousands or decimals, so it is refused.
const NUMBER = /^-?(\d+|\d*\.\d+|\d+,\d{1,2})$/;

export function valuesPanel({ column, values }) {
  const rows = values.map(({ value, count }) => {
    const filter = `${column}=${value}`;
    const input = make("input", { type: "checkbox", value: filter });
    input.onchange = () => {
      const others = current().filters.filter((other) => other !== filter);
      refine({ filters: input.checked ? [...others, filter] : others });
    };
    const label = make("label", {}, input, make("span", {}, value), make("small", {}, count.toLocaleString("en")));
    return { value, input, label };
  });
  const none = make("p", { role: "status" });
  const finder = make("input", { type: "search", placeholder: "Find…", ariaLabel: `Find in ${columnName(column)}` });
  finder.oninput = () => {
    for (const { value, label } of rows) label.hidden = !value.toLowerCase().includes(finder.value.trim().toLowerCase());
    none.textContent = rows.every(({ label }) => label.hidden) ? "No value has these letters." : "";
  };
  return {
    content: [
      values.length > MAX_VALUES_WITHOUT_FINDER && finder,
      make("div", { className: "values" }, rows.map(({ label }) => label)),
      none,
    ],
    update: (query) => rows.forEach(({ input }) => (input.checked = query.filters.includes(input.value))),
  };
}

export function rangePanel({ column, range }) {
  const isOwn = (filter) => filter.startsWith(`${column}=`);
  const inputs = [range.min, range.max].map((placeholder) => make("input", { inputMode: "decimal", placeholder }));
  const error = make("p", { id: "range-error", className: "failure", role: "alert" });
  const complain = (input, text) => {
    error.textContent = text;
    for (const other of inputs) other.ariaInvalid = String(other === input);
    input?.focus();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const bad = inputs.find(({ value }) => value.trim() && !NUMBER.test(value.trim()));
    if (bad) return complain(bad, `“${bad.value}” isn't a number. Write it like 25 or 1299.50.`);
    const [least, most] = inputs.map(({ value }) => value.trim() && String(Number(value.replace(",", "."))));
    if (least && most && Number(least) > Number(most)) return complain(inputs[0], `${least} is more than ${most}. Put the smaller number first.`);
    const others = current().filters.filter((filter) => !isOwn(filter));
    refine({ filters: least || most ? [...others, `${column}=${least}..${most}`] : others });
  };
  for (const input of inputs) input.setAttribute("aria-describedby", error.id);
  return {
    content: [
      make("form", { className: "range", onsubmit },
        make("label", {}, "From", inputs[0]), make("label", {}, "To", inputs[1]), pill({ type: "submit" }, "Apply")),
      error,
    ],
    update(query) {
      const bounds = query.filters.find(isOwn)?.slice(column.length + 1).split("..") ?? [];
      inputs.forEach((input, end) => (input.value = bounds[end] ?? ""));
      complain(null, "");
    },
  };
}

export function optionsPanel() {
  const flag = (name) => make("input", { type: "checkbox", name, onchange: ({ target }) => refine({ [name]: target.checked }) });
  const flags = [flag("one_per_style"), flag("include_sold_out")];
  const variety = make("input", { type: "range", min: 0, max: 1, step: 0.1 });
  variety.onchange = () => refine({ diversity: variety.valueAsNumber || "" });
  return {
    content: make("div", { className: "options" },
      make("label", {}, flags[0], "One per style"),
      make("label", {}, flags[1], "Include sold out"),
      make("label", {}, "Variety", variety)),
    update(query) {
      for (const input of flags) input.checked = query[input.name];
      variety.value = query.diversity || 0;
    },
  };
}

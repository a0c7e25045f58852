// Building elements. A catalog's text reaches the page only as text nodes, never as HTML.

export const byId = (id) => document.getElementById(id);

/** Children that are false, null or empty are left out. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export const pill = (properties, ...children) =>
  make("button", { type: "button", className: "pill", ...properties }, ...children);

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#icon-${name}`);
  svg.ariaHidden = "true";
  return fill(svg, use);
}

/** Lays an element over this part of its parent: left, top, right and bottom, in fractions. */
export function place(element, [left, top, right, bottom]) {
  element.style.inset = [top, 1 - right, 1 - bottom, left].map((at) => `${100 * at}%`).join(" ");
  return element;
}

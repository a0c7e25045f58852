// What the page says: problems for everyone, and progress for screen readers.
import { byId, fill, make, pill } from "./dom.js";

export function announce(text) {
  byId("announcement").textContent = text;
}

/** `remedies` has, for each button's text, what it does. Returns the message's element. */
export function showProblem(text, remedies) {
  const buttons = Object.entries(remedies).map(([name, onclick]) => pill({ onclick }, name));
  return fill(byId("problem"), make("div", {}, make("p", {}, text), buttons)).firstChild;
}

export function clearProblem() {
  fill(byId("problem"));
}

// The garments of an outfit: marked on the photo, and listed to choose from.
import { byId, fill, make, pill, place } from "./dom.js";
import { refine } from "./intake.js";
import { announce } from "./messages.js";
import { current } from "./query.js";
import { garmentsIn } from "./searching.js";

const CUTOUT_SIDE = 128;
const SLOW_MS = 1500;
let shown = null; // The photo, and once they are known its garments.

/** Forgets the garments of any other photo, and marks the one that is chosen. */
export function showOutfit(query, photo) {
  if (shown?.photo !== photo) {
    shown = photo && { photo };
    fill(byId("marks"));
    fill(byId("outfit")).hidden = true;
  }
  shown?.choices?.forEach(({ box, button, mark }) => {
    const isChosen = query.garment && `${box}` === `${query.box}`;
    button.ariaPressed = String(isChosen);
    mark.classList.toggle("chosen", isChosen);
  });
  byId("marks").classList.toggle("quiet", Boolean(query.box));
}

/** Once for each photo. It takes longer than a search, and so follows the first one. */
export async function findGarments(query, photo) {
  const mine = shown;
  if (mine?.photo !== photo || mine.isAsked) return;
  mine.isAsked = true;
  // Most photos show one product, and a note that came and went at once would only distract.
  const slow = setTimeout(() => mine === shown && say("Looking for garments…"), SLOW_MS);
  try {
    const garments = await garmentsIn(photo, query);
    if (mine === shown) offer(garments.length > 1 ? garments : [], photo);
  } catch (error) {
    mine.isAsked = false;
    if (mine !== shown) return;
    const retry = pill({ onclick: () => findGarments(current(), photo) }, "Try again");
    say(`Couldn't look for garments. ${error.message}`, retry);
  } finally {
    clearTimeout(slow);
  }
}

function say(text, button) {
  fill(byId("outfit"), make("p", {}, text), button).hidden = false;
  announce(text);
}

function offer(garments, photo) {
  shown.choices = garments.map(({ box, label }) => {
    const onclick = () => refine({ box, garment: true, why: false });
    const mark = place(make("div", { className: "mark" }, make("span", { className: "dot", onclick, title: label })), box);
    const button = make("button", { type: "button", onclick }, cutout(photo.picture, box), make("span", {}, label));
    button.onpointerenter = button.onfocus = () => mark.classList.add("pointed");
    button.onpointerleave = button.onblur = () => mark.classList.remove("pointed");
    return { box, mark, button };
  });
  fill(byId("marks"), shown.choices.map(({ mark }) => mark));
  fill(byId("outfit"),
    make("h2", {}, "Shop the look"),
    make("ul", {}, shown.choices.map(({ button }) => make("li", {}, button)))).hidden = !garments.length;
  showOutfit(current(), photo);
  if (garments.length) announce(`This is an outfit. Choose from: ${garments.map(({ label }) => label).join(", ")}.`);
}

function cutout(picture, [left, top, right, bottom]) {
  const { naturalWidth, naturalHeight } = picture;
  const [width, height] = [(right - left) * naturalWidth, (bottom - top) * naturalHeight];
  const scale = CUTOUT_SIDE / Math.max(width, height);
  const canvas = make("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  canvas.getContext("2d").drawImage(
    picture, -left * naturalWidth * scale, -top * naturalHeight * scale, naturalWidth * scale, naturalHeight * scale);
  return canvas;
}

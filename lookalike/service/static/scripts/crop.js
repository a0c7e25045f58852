// Choosing a part of the photo. A mouse drags at any time; a finger scrolls, until Crop is pressed.
import { byId, place } from "./dom.js";
import { refine } from "./intake.js";
import { current, rounded } from "./query.js";

const FIRST_BOX = [0.15, 0.15, 0.85, 0.85];
const MIN_SIDE = 0.04;
const STEP = 0.025;
const KEYS_SETTLE_MS = 350;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ALL_EDGES = [0, 1, 2, 3];

const frame = byId("frame");
let box = null;
let photoKey = "";
let isEditing = false;
let hasStep = false; // One spell of editing is one step back.
let settling;

export function showCrop(query, photo) {
  clearTimeout(settling);
  draw(photo ? query.box : null);
  if (!box || query.garment || photo.key !== photoKey) setEditing(false);
  photoKey = photo?.key ?? "";
  byId("crop").hidden = !photo;
  byId("uncrop").hidden = !box;
}

export function listenForCrops() {
  byId("crop").onclick = () => {
    if (isEditing) return finish();
    setEditing(true);
    draw(box ?? FIRST_BOX);
    commit();
    byId("box").focus();
  };
  byId("uncrop").onclick = () => {
    byId("crop").focus();
    refine({ box: null, garment: false, why: false });
  };
  byId("box").onkeydown = press;
  frame.onpointerdown = drag;
}

function setEditing(isOn) {
  isEditing = isOn;
  hasStep = false;
  byId("subject").classList.toggle("cropping", isOn);
  byId("crop").lastElementChild.textContent = isOn ? "Done" : "Crop";
  byId("crop-help").hidden = !isOn;
  byId("box").tabIndex = isOn ? 0 : -1;
}

function draw(part) {
  box = part;
  byId("box").hidden = byId("shade").hidden = !box;
  if (box) for (const element of [byId("box"), byId("shade").firstElementChild]) place(element, box);
}

function commit() {
  clearTimeout(settling);
  if (`${rounded(box)}` === `${current().box}` && !current().garment) return;
  refine({ box: rounded(box), garment: false, why: false }, { replace: hasStep });
  hasStep = isEditing;
}

function finish() {
  commit();
  setEditing(false);
  byId("crop").focus();
}

/** Edges are numbered as in a box: left, top, right, bottom. */
function moved(from, edges, shift) {
  const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
  return from.map((at, edge) => {
    const axis = edge % 2;
    if (edges === ALL_EDGES) return at + clamp(shift[axis], -from[axis], 1 - from[axis + 2]);
    if (!edges.includes(edge)) return at;
    const [least, most] = edge < 2 ? [0, from[edge + 2] - MIN_SIDE] : [from[edge - 2] + MIN_SIDE, 1];
    return clamp(at + shift[axis], least, most);
  });
}

function press(event) {
  if (!isEditing || event.altKey || event.metaKey) return; // With an arrow, these go Back.
  if (event.key === "Enter" || event.key === "Escape") {
    finish();
  } else if (event.key in ARROWS) {
    draw(moved(box, event.shiftKey ? [2, 3] : ALL_EDGES, ARROWS[event.key].map((sign) => sign * STEP)));
    clearTimeout(settling);
    settling = setTimeout(commit, KEYS_SETTLE_MS);
  } else {
    return;
  }
  event.preventDefault();
}

function drag(down) {
  const isOnBox = isEditing && byId("box").contains(down.target);
  if (!photoKey || down.button || down.target.closest(".dot") || !(isOnBox || down.pointerType === "mouse")) return;
  const { left, top, width, height } = frame.getBoundingClientRect();
  const point = (event) => rounded([(event.clientX - left) / width, (event.clientY - top) / height]);
  const [before, [x0, y0]] = [box, point(down)];
  const edges = down.target.dataset.edges?.split(" ").map(Number) ?? ALL_EDGES;
  frame.setPointerCapture(down.pointerId);
  frame.onpointermove = (event) => {
    const [x, y] = point(event);
    if (isOnBox) return draw(moved(before, edges, [x - x0, y - y0]));
    const isLargeEnough = Math.min(Math.abs(x - x0), Math.abs(y - y0)) >= MIN_SIDE;
    draw(isLargeEnough ? [Math.min(x, x0), Math.min(y, y0), Math.max(x, x0), Math.max(y, y0)] : before);
  };
  frame.onpointerup = frame.onpointercancel = (event) => {
    frame.onpointermove = frame.onpointerup = frame.onpointercancel = null;
    if (event.type === "pointercancel") draw(before);
    else if (box !== before) commit();
  };
}

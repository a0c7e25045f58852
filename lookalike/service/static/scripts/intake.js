// The search box, and every way of giving a photo: file, camera, drop and paste.
import { byId } from "./dom.js";
import { showProblem } from "./messages.js";
import { NO_OPTIONS, NO_SUBJECT, go } from "./query.js";
import { keep } from "./store.js";

const words = byId("words");
let maxMegabytes = Infinity;
let shownText = null;

export const choosePhoto = () => byId("file").click();

/** Changes the query, and takes along words that are typed but not yet sent. */
export const refine = (changes, options) => go({ text: words.value.trim(), k: "", ...changes }, options);

export function limitUploads(megabytes) {
  maxMegabytes = megabytes;
}

export function showWords(query) {
  if (query.text !== shownText || document.activeElement !== words) words.value = query.text;
  shownText = query.text;
  const hasSubject = Boolean(query.photo || query.id);
  words.placeholder = hasSubject ? "Add words, like “in red”" : "Describe it, or add a photo";
  byId("attached").hidden = !hasSubject;
  byId("attached").title = byId("attached").ariaLabel = `Remove the ${query.id ? "product" : "photo"}`;
}

export function listenForInput() {
  byId("ask").onsubmit = (event) => {
    event.preventDefault();
    refine({});
    if (matchMedia("(pointer: coarse)").matches) words.blur(); // The keyboard would cover the results.
  };
  // The box's own clear button: typing always has an `inputType`.
  words.oninput = (event) => event.inputType || words.value || refine({});
  byId("attached").onclick = () => {
    words.focus();
    refine(NO_SUBJECT);
  };
  byId("start").onclick = inPlace(() => go({ ...NO_SUBJECT, ...NO_OPTIONS, text: "" }));
  for (const button of document.querySelectorAll("#choose, .chooses")) button.onclick = choosePhoto;
  byId("shoot").onclick = () => byId("camera").click();
  for (const input of [byId("file"), byId("camera")]) {
    input.onchange = () => {
      if (input.files.length) take(input.files[0]);
      input.value = ""; // Or choosing the same file again would be no change.
    };
  }
  document.onpaste = (event) => {
    if (!event.clipboardData.files.length) return;
    event.preventDefault();
    take(event.clipboardData.files[0]);
  };
  listenForDrops();
}

/** A link's click handler that leaves "open in a new tab" to the browser. */
export const inPlace = (act) => (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  act();
};

function listenForDrops() {
  const isPhoto = ({ dataTransfer }) => ["Files", "text/uri-list"].some((type) => dataTransfer.types.includes(type));
  const highlight = (isOn) => document.body.classList.toggle("dropping", isOn);
  document.ondragover = (event) => {
    if (highlight(isPhoto(event))) event.preventDefault();
  };
  document.ondragleave = (event) => event.relatedTarget || highlight(false);
  document.ondrop = (event) => {
    highlight(false);
    if (!isPhoto(event)) return;
    event.preventDefault();
    if (event.dataTransfer.files.length) take(event.dataTransfer.files[0]);
    else refuse("That is a link, not a photo. Copy the photo itself, and paste it here.");
  };
}

async function take(file) {
  const megabytes = file.size / 2 ** 20;
  if (megabytes >= maxMegabytes) {
    return refuse(`This photo is too large: it has ${Math.ceil(megabytes)} MB, and must be under ${maxMegabytes} MB.`);
  }
  const photo = await keep(file).catch(() => null);
  if (photo) refine({ ...NO_SUBJECT, photo });
  else refuse("This file can't be read.");
}

function refuse(reason) {
  showProblem(reason, { "Choose another photo": choosePhoto });
}

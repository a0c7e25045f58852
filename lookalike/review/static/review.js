// A catalog's text reaches the page only as text nodes.
const byId = (id) => document.getElementById(id);
const doubts = [];
let at = 0;
let overview;
let busy = false;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("Not saved: `lookalike review` has stopped. Start it again, and reload.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : "That couldn't be saved.");
}

function card({ id, title, cells, position }) {
  const rows = Object.entries({ id, ...cells }).flatMap(([name, cell]) => [make("dt", {}, name), make("dd", {}, cell)]);
  return make("article", {},
    make("img", { src: `thumbnails/${position}`, alt: `The photo of ${title || id}` }),
    make("div", {}, make("h3", {}, title || id), make("dl", {}, ...rows)));
}

function wording({ kind, column, value, suggested, confidence }) {
  const guess = `${suggested} (${Math.round(100 * confidence)}%)`;
  if (kind === "duplicate") return ["These have nearly the same photo. Are they one style?", "One style", "They differ"];
  if (kind === "empty") return [`Its ${column} is empty. It looks like ${guess}.`, `Fill in ${suggested}`, "Leave it empty"];
  return [`Its ${column} is ${value}, but it looks like ${guess}.`, `Change to ${suggested}`, `Keep ${value}`];
}

async function show() {
  if (at === doubts.length) {
    overview = await (await ask(`doubts?start=${(doubts.at(-1)?.number ?? -1) + 1}`)).json();
    doubts.push(...overview.doubts);
  }
  const doubt = doubts[at];
  byId("file").textContent = overview.file;
  byId("progress").textContent = doubt ? `${doubt.number + 1} of ${overview.total}` : "";
  byId("doubt").hidden = !doubt;
  byId("done").hidden = Boolean(doubt);
  byId("undo").disabled = at === 0;
  byId("correction").hidden = true;
  if (!doubt) return;
  [byId("question"), byId("accept").lastChild, byId("keep").lastChild]
    .forEach((element, n) => { element.textContent = wording(doubt)[n]; });
  byId("correct").hidden = doubt.kind === "duplicate";
  byId("products").replaceChildren(...[doubt.product, doubt.other].filter(Boolean).map(card));
  byId("values").replaceChildren(...(overview.values[doubt.column] ?? []).map((value) => make("option", { value })));
}

// One at a time, so that a key never lands on a doubt that wasn't yet shown.
async function act(work) {
  if (busy) return;
  busy = true;
  try {
    const said = await work();
    await show();
    byId("message").textContent = said;
  } catch (error) {
    byId("message").textContent = error.message;
  }
  busy = false;
}

const decide = (choose) => act(async () => {
  const doubt = doubts[at];
  const body = JSON.stringify({ value: choose(doubt) });
  await ask(`doubts/${doubt.number}`, { method: "PUT", headers: { "Content-Type": "application/json" }, body });
  at += 1;
  return `Saved ${doubt.id}.`;
});

byId("accept").onclick = () => decide((doubt) => doubt.suggested);
byId("keep").onclick = () => decide((doubt) => doubt.value);
byId("skip").onclick = () => act(() => `Skipped ${doubts[at++].id}.`);
byId("undo").onclick = () => act(async () => {
  await ask(`doubts/${doubts[at - 1].number}`, { method: "DELETE" });
  return `Undid ${doubts[--at].id}.`;
});
byId("correct").onclick = () => {
  byId("correction").hidden = false;
  byId("value").value = "";
  byId("value").focus();
};
byId("correction").onsubmit = (event) => {
  event.preventDefault();
  const typed = byId("value").value.trim();
  const known = overview.values[doubts[at].column]?.find((value) => value.toLowerCase() === typed.toLowerCase());
  byId("accept").focus();
  decide(() => known ?? typed);
};

document.onkeydown = (event) => {
  if (event.key === "Escape" && !byId("correction").hidden) {
    byId("correction").hidden = true;
    byId("correct").focus();
  }
  if (event.target === byId("value") || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const button = [...document.querySelectorAll("[aria-keyshortcuts]")]
    .find((one) => one.getAttribute("aria-keyshortcuts") === event.key.toUpperCase());
  if (button?.offsetParent) {
    event.preventDefault();
    button.click();
  }
};

act(() => "");

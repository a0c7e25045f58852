// Grad-CAM. It has its own request and its own place, so it and a search never cancel each other.
import { byId, fill, make, pill } from "./dom.js";
import { refine } from "./intake.js";
import { announce } from "./messages.js";
import { current } from "./query.js";
import { request } from "./service.js";
import { thumbnailPath } from "./subject.js";

const panel = byId("explanation");
let drawn = null; // What the panel holds. It is kept while closed, or while another query is shown.

const reveal = () => panel.scrollIntoView({ block: "nearest" });

export function showExplanation(query, photo, isOffered) {
  const canExplain = isOffered && Boolean(query.id || photo);
  const isOpen = canExplain && query.why;
  byId("why").hidden = !canExplain;
  byId("why").ariaExpanded = String(isOpen);
  byId("why").onclick = () => {
    refine({ why: !current().why, k: current().k });
    reveal();
  };
  panel.hidden = !isOpen;
  const key = JSON.stringify([query.id, query.photo, query.box]);
  if (isOpen && drawn?.key !== key) draw(key, query, photo);
}

async function draw(key, query, photo) {
  if (drawn?.source) URL.revokeObjectURL(drawn.source);
  const mine = (drawn = { key });
  const say = (text, ...before) => {
    fill(panel, ...before, make("p", {}, text));
    if (!panel.hidden) announce(text);
  };
  say("Drawing where the model looks. The first one can take a minute…");
  try {
    const file = photo?.file ?? (await request(thumbnailPath(query.id))).body;
    const { body, headers } = await request("/v1/explain", { parameters: [["box", query.box]], photo: file });
    if (mine !== drawn) return;
    const label = decodeURIComponent(headers.get("Lookalike-Label"));
    mine.source = URL.createObjectURL(body);
    const onload = () => document.activeElement === byId("why") && reveal();
    const picture = make("img", { src: mine.source, alt: `Heat map for ${label}`, onload });
    say(`Grad-CAM: red is where the model sees “${label}”.`, picture);
  } catch (error) {
    if (mine !== drawn) return;
    say(error.message);
    const onclick = () => {
      byId("why").focus();
      draw(key, query, photo);
    };
    panel.append(pill({ onclick }, "Try again"));
  }
}

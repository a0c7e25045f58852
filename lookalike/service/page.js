// A catalog's text reaches the page only as text nodes, never as HTML.
window.lookalike = (() => {
  const at = (path) => new URL(`.${path}`, location.origin + location.pathname);
  const overview = fetch(at("/v1/catalog")).then((response) => response.json());
  const byId = (id) => document.getElementById(id);
  let options = [["k", 15]];
  let query = null; // {photo, box} or {id}
  let turn = 0;

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }

  async function ask(path, parameters) {
    const address = at(path);
    const box = query.box ? [["box", query.box.join()]] : [];
    address.search = new URLSearchParams([...parameters, ...box]);
    const body = new FormData();
    body.append("photo", query.photo);
    const response = await fetch(address, query.photo && { method: "POST", body });
    if (response.ok) return response;
    const { detail } = await response.json().catch(() => ({}));
    throw new Error(typeof detail === "string" ? detail : response.statusText);
  }

  // Runs one request, unless a later one has overtaken it.
  async function attempt(waiting, request, show) {
    const mine = ++turn;
    byId("message").textContent = waiting;
    try {
      const answer = await request();
      if (mine === turn) byId("message").textContent = (await show(answer)) ?? "";
    } catch (error) {
      if (mine === turn) byId("message").textContent = error.message;
    }
  }

  function search() {
    if (!query) return;
    const path = query.photo ? "/v1/search" : "/v1/products/similar";
    const parameters = query.photo ? options : [...options, ["id", query.id]];
    attempt("Searching…", async () => (await ask(path, parameters)).json(), showAnswer);
  }

  async function showAnswer(answer) {
    const rows = Object.entries(answer.attributes).map(([column, value]) =>
      tagRow(column, value, answer.confidences[column]));
    const { label_column } = await overview;
    byId("tags").replaceChildren(make("div", {},
      answer.label && tagRow(label_column, answer.label, answer.confidence),
      ...rows,
      answer.unsure && make("p", { className: "unsure" }, "Unsure: hard to tell, or unlike this catalog.")));
    byId("results").replaceChildren(...answer.results.map((result) => card(result, label_column)));
    return answer.results.length ? "Click a product for more like it." : "No product passes these filters.";
  }

  function tagRow(column, value, confidence) {
    const guessed = query.photo || confidence < 1;
    return make("div", { className: "tag" },
      make("span", {}, column), make("b", {}, value),
      guessed && make("meter", { value: confidence }),
      guessed && make("span", {}, `${Math.round(100 * confidence)}%`));
  }

  function card(result, labelColumn) {
    const cells = { [labelColumn]: result.label, ...result.attributes };
    const onclick = () => choose({ id: result.id }, at(result.thumbnail));
    return make("div", { className: "card" },
      make("button", { onclick, title: result.id },
        make("img", { src: at(result.thumbnail), alt: "" }),
        make("b", {}, result.title ?? result.label ?? result.id)),
      make("div", {},
        make("small", {}, result.score.toFixed(2)),
        ...result.shared.map((column) => make("mark", { title: `The same ${column}` }, cells[column])),
        /^https?:\/\//i.test(result.link) &&
          make("a", { href: result.link, target: "_blank", rel: "noreferrer" }, "open")));
  }

  function choose(chosen, picture) {
    query = chosen;
    showPicture(picture, query.photo ? "Drag over the photo to crop it. Click it to undo." : query.id);
    byId("tags").replaceChildren();
    byId("results").replaceChildren();
    search();
  }

  function showPicture(source, hint) {
    URL.revokeObjectURL(byId("photo").src);
    byId("photo").src = source instanceof Blob ? URL.createObjectURL(source) : source;
    byId("frame").hidden = false;
    byId("box").hidden = true;
    byId("hint").textContent = hint;
  }

  const choosePhoto = (photo) => photo && choose({ photo }, photo);

  function crop(down) {
    if (!query?.photo) return;
    down.preventDefault();
    if (query.explained) return choosePhoto(query.photo);
    const frame = byId("frame");
    const { left, top, width, height } = byId("photo").getBoundingClientRect();
    const within = (share) => Math.min(1, Math.max(0, share));
    const boxTo = (now) => {
      const [x0, x1] = [down, now].map((e) => within((e.clientX - left) / width)).sort((a, b) => a - b);
      const [y0, y1] = [down, now].map((e) => within((e.clientY - top) / height)).sort((a, b) => a - b);
      byId("box").style.inset = [y0, 1 - x1, 1 - y1, x0].map((share) => `${100 * share}%`).join(" ");
      byId("box").hidden = x1 - x0 < 0.03 || y1 - y0 < 0.03;
      return byId("box").hidden ? null : [x0, y0, x1, y1].map((share) => share.toFixed(3));
    };
    frame.setPointerCapture(down.pointerId);
    frame.onpointermove = boxTo;
    frame.onpointerup = (up) => {
      frame.onpointermove = frame.onpointerup = null;
      query.box = boxTo(up);
      search();
    };
  }

  async function start(element) {
    const find = (selector) => element.querySelector(selector);
    find("#hint").textContent = "Drop a photo here, or pick an example.";
    find("input").onchange = ({ target }) => choosePhoto(target.files[0]);
    find("#frame").onpointerdown = crop;
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => {
      event.preventDefault();
      choosePhoto(event.dataTransfer.files[0]);
    };
    document.onpaste = (event) => choosePhoto(event.clipboardData.files[0]);
    const { examples, products, version, explains } = await overview;
    find("#examples").replaceChildren(...examples.map((path) =>
      make("button", { onclick: async () => choosePhoto(await (await fetch(at(path))).blob()) },
        make("img", { src: at(path), alt: "An example" }))));
    byId("about").textContent = `${products.toLocaleString()} products, version ${version}`;
    document.body.classList.toggle("unexplained", !explains);
  }

  function refine(filters, k, diversity, onePerStyle) {
    options = [["k", k], ["diversity", diversity], ["one_per_style", onePerStyle]];
    options.push(...(filters ?? []).map((filter) => ["filter", filter]));
    search();
  }

  async function explain() {
    if (!query) return;
    const asked = query;
    asked.photo ??= await (await fetch(byId("photo").src)).blob();
    attempt("Drawing. The first one takes a while…", async () => (await ask("/v1/explain", [])).blob(), (png) => {
      asked.explained = true;
      showPicture(png, "Red is where the model sees the label. Click to go back.");
    });
  }

  async function filterChoices() {
    const choices = Object.entries((await overview).values).flatMap(([column, values]) =>
      values.map((value) => [`${column}: ${value}`, `${column}=${value}`]));
    return { __type__: "update", choices };
  }

  return { start, refine, explain, filterChoices };
})();

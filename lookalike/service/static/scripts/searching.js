// From a query to the service's answer.
import { PAGE, rounded } from "./query.js";
import { request } from "./service.js";

let lastOutfit = null;

/** Has `results`; and a tag, unless the query is words alone. */
export async function answerTo(query, photo, signal) {
  const ask = async (path, more = []) =>
    (await request(path, { parameters: [...optionsOf(query), ...more], photo: photo?.file, signal })).body;
  if (query.id) return ask("/v1/products/similar", [["id", query.id]]);
  if (!photo) return ask("/v1/search");
  if (query.garment) {
    // A garment's own results draw on the whole photo, which a plain crop's can't.
    const garment = (await garmentsIn(photo, query, signal)).find(({ box }) => `${box}` === `${query.box}`);
    if (garment) return garment;
  }
  return ask("/v1/search", [["box", query.box]]);
}

/** With boxes in fractions. The last answer is kept, so going from one garment to the next is instant. */
export async function garmentsIn(photo, query, signal) {
  const parameters = [...optionsOf(query), ["outfit", true]];
  const key = JSON.stringify([photo.key, parameters]);
  if (lastOutfit?.key !== key) {
    const { body } = await request("/v1/search", { parameters, photo: photo.file, signal });
    const sides = [photo.width, photo.height];
    const inFractions = (box) => rounded(box.map((at, edge) => at / sides[edge % 2]));
    lastOutfit = { key, garments: body.garments.map((garment) => ({ ...garment, box: inFractions(garment.box) })) };
  }
  return lastOutfit.garments;
}

function optionsOf(query) {
  return [
    ["k", query.k || PAGE],
    ...["text", "diversity", "one_per_style", "include_sold_out"].map((name) => [name, query[name]]),
    ...query.filters.map((filter) => ["filter", filter]),
  ];
}

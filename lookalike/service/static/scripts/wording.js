// A catalog's names and numbers, as people read them.

/** Of `baseColour` or `base_colour`, "Base colour". */
export function columnName(column) {
  const words = column.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replaceAll("_", " ").trim();
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase();
}

export const productName = (product) => product.title ?? product.label ?? product.id;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (fraction) => `${Math.round(100 * fraction)}%`;

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1).replace(/\.?$/, ".");

// Elements are only ever built from text nodes, so a user's names cannot become markup.

// The palette of the library's plots.
const COLORS = [
  "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6A3D9A", "#8C564B", "#7F7F00",
];

export const color = (arm) => COLORS[arm % COLORS.length];
export const count = (value) => value.toLocaleString("en");
export const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
export const percent = (value) => `${figure(100 * value)}%`;

export const html = (tag, ...rest) => filled(document.createElement(tag), ...rest);
export const svg = (tag, ...rest) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function filled(element, { style, onclick, ...attributes }, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value);
  }
  Object.assign(element.style, style);
  element.onclick = onclick;
  element.append(...children.flat(Infinity).filter((child) => child !== false && child !== null));
  return element;
}

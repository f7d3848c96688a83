// DOM helpers. Strings become only text nodes and attribute values, so they are never parsed as HTML.

const svgNamespace = "http://www.w3.org/2000/svg";

/**
 * Sets the attributes of element, and replaces its children.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {ElementChild[]} children
 */
function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  element.replaceChildren();
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: ElementChild[]) => HTMLElement} */
export function createHTML(tag, attributes = {}, ...children) {
  return populateElement(document.createElement(tag), attributes, children);
}

/** @type {(tag: string, attributes?: Attributes, ...children: ElementChild[]) => SVGElement} */
export function createSVG(tag, attributes = {}, ...children) {
  return populateElement(document.createElementNS(svgNamespace, tag), attributes, children);
}

/** @param {string} id */
export const getElement = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const getInput = (id) => /** @type {HTMLInputElement} */ (getElement(id));

/**
 * Replaces the children of the element with id, and returns that element.
 * @param {string} id
 * @param {ElementChild[]} children
 */
export const setChildren = (id, children) => populateElement(getElement(id), {}, children);

/**
 * Sets the options of a select or datalist element. Unchanged options are not replaced, which would close an open list.
 * @param {string} id
 * @param {string[]} labels
 */
export function setOptions(id, labels) {
  const currentLabels = [...getElement(id).children].map((option) => option.textContent);
  if (currentLabels.length === labels.length && currentLabels.every((label, i) => label === labels[i])) return;
  const selectedLabel = getInput(id).value;
  const options = labels.map((label) => createHTML("option", label === selectedLabel ? { selected: "" } : {}, label));
  setChildren(id, options);
}

/**
 * @param {string[]} headers The prefix "#" marks a numeric column, and is not displayed.
 * @param {ElementChild[][]} rows
 */
export function createTable(headers, rows) {
  const columnAttributes = headers.map((header) => ({ class: header.startsWith("#") ? "number" : "" }));
  /** @type {(cellTag: string, cells: ElementChild[]) => HTMLElement} */
  const createRow = (cellTag, cells) =>
    createHTML("tr", {}, ...cells.map((cell, i) => createHTML(cellTag, columnAttributes[i], cell)));
  const headerLabels = headers.map((header) => header.replace(/^#/, ""));
  const head = createHTML("thead", {}, createRow("th", headerLabels));
  const body = createHTML("tbody", {}, ...rows.map((cells) => createRow("td", cells)));
  return createHTML("table", {}, head, body);
}

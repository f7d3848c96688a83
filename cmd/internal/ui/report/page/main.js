// The entry point. Draws the page, and redraws it when the data, the zoom, a filter or the window size changes.
import { drawAccuracy } from "./accuracy.js";
import { drawApps } from "./apps.js";
import { getElement } from "./dom.js";
import { drawFaults } from "./faults.js";
import { formatTime } from "./format.js";
import { drawControls, pollUntilRunEnds } from "./live.js";
import { drawLoad } from "./load.js";
import { drawNodes } from "./nodes.js";
import { drawOverview } from "./overview.js";
import { drawQueues } from "./queues.js";
import { drawSequenceDiagram } from "./sequence.js";
import { drawWaits } from "./waits.js";
import { drawWork } from "./work.js";

const sectionRenderers = [
  drawOverview,
  drawControls,
  drawLoad,
  drawQueues,
  drawApps,
  drawAccuracy,
  drawWaits,
  drawWork,
  drawNodes,
  drawFaults,
  drawSequenceDiagram,
];

/** The factor by which "Show more" raises the limit of a list. */
const listGrowthFactor = 3;

/** @type {Run} */
let currentRun;
/** @type {{start: number, end: number} | undefined} */
let zoomRange;
/** While this is set, new data is not drawn, because replacing a chart would cancel a drag on it. */
let isPointerDownOnChart = false;

/**
 * Returns an object for each row, with the column names as its keys.
 * @type {(table: Table) => any[]}
 */
function decodeTable({ columns, rows, words: dictionaries }) {
  return rows.map((row) => {
    const entries = columns.map((column, i) => [column, dictionaries[column]?.[Number(row[i])] ?? row[i]]);
    return Object.fromEntries(entries);
  });
}

/** @param {PageData} data */
function setPageData(data) {
  currentRun = {
    ...data,
    apps: decodeTable(data.apps),
    nodes: decodeTable(data.nodes),
    visibleStart: 0,
    visibleEnd: 0,
  };
  if (!isPointerDownOnChart || data.live?.over) drawPage();
}

function drawPage() {
  const { start, end } = zoomRange ?? { start: 0, end: Math.max(currentRun.end_s, 1) };
  currentRun.visibleStart = start;
  currentRun.visibleEnd = end;
  getElement("reset-zoom").hidden = !zoomRange;
  getElement("reset-zoom").textContent = `${formatTime(start)} to ${formatTime(end)} · Show the whole run`;
  hideTooltip();
  for (const drawSection of sectionRenderers) {
    drawSection(currentRun);
  }
}

function hideTooltip() {
  getElement("tooltip").hidden = true;
}

function registerEventListeners() {
  document.addEventListener("zoom", (event) => {
    const [start, end] = /** @type {CustomEvent<number[]>} */ (event).detail;
    zoomRange = { start, end: Math.max(end, start + 1) };
    drawPage();
  });
  getElement("reset-zoom").onclick = () => {
    zoomRange = undefined;
    drawPage();
  };
  for (const moreButton of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-limit]"))) {
    moreButton.onclick = () => {
      moreButton.dataset.limit = String(listGrowthFactor * Number(moreButton.dataset.limit));
      drawPage();
    };
  }
  document.querySelector("main")?.addEventListener("input", drawPage);
  for (const eventType of ["pointerdown", "pointerup", "pointercancel"]) {
    document.addEventListener(eventType, (event) => {
      isPointerDownOnChart = eventType === "pointerdown" && event.target instanceof SVGElement;
    });
  }
  document.addEventListener("scroll", hideTooltip);
  window.onresize = drawPage;
}

/** @type {PageData} */
const initialData = JSON.parse(getElement("data").textContent ?? "");
setPageData(initialData);
registerEventListeners();
if (initialData.live && !initialData.live.over) pollUntilRunEnds(setPageData);

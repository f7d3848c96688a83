// The scatter plot of simulated against observed job times, for a scenario that was imported from a real cluster.
import { createSVG, createTable, getElement, setChildren } from "./dom.js";
import { formatCount, formatDuration, formatPercent } from "./format.js";
import { selectVisibleItems } from "./list.js";

const scatterSize = 360;
const scatterMargin = 56;
/** The durations in seconds that may label an axis. */
const scatterTicks = [1, 10, 60, 600, 3600, 36000, 360000];

/** @typedef {{name: string, observed: number, simulated: number}} JobTimes */

/** @param {Run} run */
export function drawAccuracy(run) {
  const meanError = run.totals.job_time_error;
  getElement("accuracy").hidden = meanError === undefined;
  getElement("accuracy-link").hidden = meanError === undefined;
  if (meanError === undefined) return;
  const points = run.apps.flatMap(({ name, observed_job_s: observed, submit_s, finish_s }) =>
    observed ? [{ name, observed, simulated: Math.max((finish_s ?? run.end_s) - submit_s, 0.1) }] : [],
  );
  points.sort((a, b) => Math.abs(computeRelativeError(b)) - Math.abs(computeRelativeError(a)));
  getElement("accuracy-note").textContent =
    `Job times differ from the observed ones by ${formatPercent(meanError)} on average. ` +
    `The plot has ${formatCount(points.length, "app")}; those above the line are slower than observed.`;
  setChildren("accuracy-chart", points.length > 0 ? [createScatterPlot(points)] : []);
  const rows = selectVisibleItems("accuracy", points).map((point) => [
    point.name,
    formatDuration(point.observed),
    formatDuration(point.simulated),
    formatRelativeError(point),
  ]);
  setChildren("accuracy-table", [createTable(["App", "#Observed", "#Simulated", "#Error"], rows)]);
}

/** @param {JobTimes} point */
const computeRelativeError = (point) => point.simulated / point.observed - 1;

/** @param {JobTimes} point */
function formatRelativeError(point) {
  const relativeError = computeRelativeError(point);
  return (relativeError < 0 ? "-" : "+") + formatPercent(Math.abs(relativeError));
}

/**
 * Both axes are logarithmic, so that the distance from the diagonal shows the relative error.
 * @param {JobTimes[]} points
 */
function createScatterPlot(points) {
  const times = points.flatMap((point) => [point.observed, point.simulated]);
  const low = times.reduce((least, time) => Math.min(least, time)) / 1.2;
  const high = times.reduce((greatest, time) => Math.max(greatest, time)) * 1.2;
  const bottom = scatterSize - scatterMargin;
  /** @param {number} seconds */
  const scale = (seconds) => (bottom * Math.log(seconds / low)) / Math.log(high / low);
  const size = { width: scatterSize, height: scatterSize, viewBox: `0 0 ${scatterSize} ${scatterSize}` };
  const plot = createSVG("svg", { ...size, role: "img", "aria-label": "Simulated against observed job times" });
  /** @type {(attributes: Attributes, text: string) => SVGElement} */
  const createLabel = (attributes, text) =>
    createSVG("text", { class: "tick", "text-anchor": "middle", ...attributes }, text);
  const ticks = scatterTicks.filter((seconds) => low < seconds && seconds < high);
  for (const seconds of ticks.length > 1 ? ticks : [low * 1.2, high / 1.2]) {
    const x = scatterMargin + scale(seconds);
    const y = bottom - scale(seconds);
    plot.append(
      createSVG("path", { class: "grid", d: `M${x} 0V${bottom}M${scatterMargin} ${y}H${scatterSize}` }),
      createLabel({ x, y: bottom + 14 }, formatDuration(seconds, 1)),
      createLabel({ x: scatterMargin - 4, y: y + 4, "text-anchor": "end" }, formatDuration(seconds, 1)),
    );
  }
  plot.append(
    createSVG("path", { class: "line", d: `M${scatterMargin} ${bottom}L${scatterSize} 0` }),
    createLabel({ x: scatterMargin + bottom / 2, y: bottom + 32 }, "observed job time"),
    createLabel({ transform: `translate(10 ${bottom / 2}) rotate(-90)` }, "simulated job time"),
  );
  for (const point of points) {
    const center = { cx: scatterMargin + scale(point.observed), cy: bottom - scale(point.simulated) };
    const title = createSVG("title", {}, `${point.name}: ${formatRelativeError(point)}`);
    plot.append(createSVG("circle", { class: "used", ...center, r: 3.5, opacity: 0.7 }, title));
  }
  return plot;
}

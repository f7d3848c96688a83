// The usage, guarantee and demand of each queue.
import { addSeries, Chart, computeHoverTolerance, findVisibleMax, getBucketValue, isTimeVisible } from "./chart.js";
import { createHTML, setChildren } from "./dom.js";
import { formatCount, formatDuration, formatGiBSeconds, formatMemory } from "./format.js";
import { describeTruncation, selectVisibleItems } from "./list.js";

/** Up to this many queues are sorted by path, so that their order is stable during a live run. */
const maxQueuesSortedByPath = 6;
const minReportedWaitSeconds = 10;

/** @typedef {{time: number, count: number}} Marker */

/** @param {Run} run */
export function drawQueues(run) {
  const isSortedByRelevance = run.queues.length > maxQueuesSortedByPath;
  const queues = isSortedByRelevance ? run.queues : run.queues.toSorted((a, b) => a.path.localeCompare(b.path));
  setChildren("queues-note", [
    isSortedByRelevance && "The queues with the most starvation, kills or usage come first. ",
    run.nodes.some((node) => node.label) && "These charts show only the default partition. ",
    describeTruncation(run.queues.length, run.queue_count, "those with the most starvation, kills or usage"),
  ]);
  const figures = selectVisibleItems("queues", queues, (queue) => queue.path).map((queue) =>
    createQueueFigure(run, queue),
  );
  setChildren("queues-list", figures);
}

/** @type {(run: Run, queue: Queue) => HTMLElement} */
function createQueueFigure(run, queue) {
  const demand = addSeries(queue.used, queue.pending);
  const maxUsedOrGuarantee = findVisibleMax(run, run.queue_step_s, queue.used, queue.guarantee);
  const maxDemand = findVisibleMax(run, run.queue_step_s, demand);
  // Demand is clipped, because it can be so large that usage would be unreadable on its scale.
  const axisMax = Math.max(1.08 * maxUsedOrGuarantee, Math.min(maxDemand, 2 * maxUsedOrGuarantee)) || maxDemand;
  const details = [
    formatCount(queue.apps_finished + queue.apps_unfinished, "app"),
    (queue.wait_s.max ?? Infinity) >= minReportedWaitSeconds &&
      `longest wait to start ${formatDuration(queue.wait_s.max ?? Infinity)}`,
    queue.starved_gbs > 0 && `starved of ${formatGiBSeconds(queue.starved_gbs)}`,
    queue.warned > 0 && `${formatCount(queue.warned, "container")} marked`,
    queue.killed > 0 && `${formatCount(queue.killed, "container")} killed`,
    maxDemand > axisMax && `demand exceeds the axis, up to ${formatMemory(maxDemand)}`,
  ];
  const detailsElement = createHTML("span", { class: "note" }, details.filter(Boolean).join(" · "));
  const caption = createHTML("figcaption", {}, createHTML("b", {}, queue.path), detailsElement);
  const hasData = maxUsedOrGuarantee + maxDemand > 0 || queue.killed > 0;
  return createHTML("figure", {}, caption, hasData && createQueueChart(run, queue, demand, axisMax));
}

/** @type {(run: Run, queue: Queue, demand: number[], axisMax: number) => SVGElement} */
function createQueueChart(run, queue, demand, axisMax) {
  const bucketWidth = run.queue_step_s;
  const topMargin = queue.warned + queue.killed > 0 ? 26 : 8; // The markers are drawn above the plot.
  const chart = new Chart(run, 100, `Usage, guarantee and demand of ${queue.path}`, topMargin);
  const guaranteedDemand = demand.map((value, i) => Math.min(value, queue.guarantee[i]));
  chart.drawValueAxis(axisMax, formatMemory, 2);
  chart.drawSeries("area", "neutral", demand, bucketWidth);
  chart.drawSeries("area", "starved", guaranteedDemand, bucketWidth);
  chart.drawSeries("area", "used", queue.used, bucketWidth);
  chart.drawSeries("line", "limit", queue.guarantee, bucketWidth);

  const preemptionMarks = decodeVisibleMarkers(run, queue.warnings);
  const kills = decodeVisibleMarkers(run, queue.kills);
  const triangles = preemptionMarks.map(({ time }) => `M${chart.computeX(time)} 10l-4.5 -8h9z`);
  const crosses = kills.map(({ time }) => `M${chart.computeX(time) - 3.5} 14l7 7m0 -7l-7 7`);
  chart.addElement("path", { class: "marked", d: triangles.join("") });
  chart.addElement("path", { class: "kill", d: crosses.join("") });

  const tolerance = Math.max(bucketWidth, computeHoverTolerance(run));
  return chart.finishWithTooltip((time) => {
    const markedCount = sumNearbyMarkers(preemptionMarks, time, tolerance);
    const killedCount = sumNearbyMarkers(kills, time, tolerance);
    return [
      `Used ${formatMemory(getBucketValue(queue.used, bucketWidth, time))}`,
      `Pending ${formatMemory(getBucketValue(queue.pending, bucketWidth, time))}`,
      `Guaranteed ${formatMemory(getBucketValue(queue.guarantee, bucketWidth, time))}`,
      markedCount + killedCount > 0 && `Near this time: ${markedCount} marked, ${killedCount} killed`,
    ];
  });
}

/**
 * Decodes flattened pairs of a bucket index and a count. The time of a marker is the middle of its bucket.
 * @type {(run: Run, pairs: number[]) => Marker[]}
 */
function decodeVisibleMarkers(run, pairs) {
  const markers = [];
  for (let i = 0; i < pairs.length; i += 2) {
    const time = Math.min((pairs[i] + 0.5) * run.queue_step_s, run.end_s);
    if (isTimeVisible(run, time)) markers.push({ time, count: pairs[i + 1] });
  }
  return markers;
}

/** @type {(markers: Marker[], time: number, tolerance: number) => number} */
function sumNearbyMarkers(markers, time, tolerance) {
  const nearbyMarkers = markers.filter((marker) => Math.abs(marker.time - time) <= tolerance);
  return nearbyMarkers.reduce((sum, marker) => sum + marker.count, 0);
}

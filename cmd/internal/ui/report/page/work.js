// The breakdown of allocated GiB·s into work done, work lost, checkpoint overhead and the remainder.
import { createHTML, createSVG, createTable, setChildren } from "./dom.js";
import { formatCompactNumber } from "./format.js";
import { selectVisibleItems } from "./list.js";

const workSegmentClasses = ["used", "error", "checkpoint", "neutral"];

/** @param {Run} run */
export function drawWork(run) {
  const activeQueues = run.queues.filter((queue) => queue.allocated_gbs > 0);
  activeQueues.sort((a, b) => b.work_lost_gbs - a.work_lost_gbs || b.allocated_gbs - a.allocated_gbs);
  const rows = selectVisibleItems("work", activeQueues).map((queue) => createWorkRow(queue.path, queue));
  if (activeQueues.length !== 1) rows.unshift(createWorkRow("All queues", run.totals));
  setChildren("work-table", [createTable(["Queue", "#Done", "#Lost", "#Checkpoints", "#Other"], rows)]);
}

/** @type {(name: string, metrics: QueueMetrics) => ElementChild[]} */
function createWorkRow(name, metrics) {
  const segments = [metrics.work_done_gbs, metrics.work_lost_gbs, metrics.checkpoint_overhead_gbs];
  const remainder = segments.reduce((remaining, segment) => remaining - segment, metrics.allocated_gbs);
  segments.push(Math.max(0, remainder));
  const total = segments.reduce((sum, segment) => sum + segment) || 1;
  const bar = createSVG("svg", { class: "stacked-bar", viewBox: "0 0 1 1", preserveAspectRatio: "none" });
  let x = 0;
  segments.forEach((segment, i) => {
    const width = segment / total;
    bar.append(createSVG("rect", { class: workSegmentClasses[i], x, width, height: 1 }));
    x += width;
  });
  return [createHTML("div", {}, name, bar), ...segments.map(formatCompactNumber)];
}

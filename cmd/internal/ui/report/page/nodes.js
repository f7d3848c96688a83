// The heatmap of node utilization, and the table of nodes.
import { Chart, getBucketValue, sliceVisibleBuckets } from "./chart.js";
import { createTable, setChildren } from "./dom.js";
import { formatDuration, formatMemory, formatNumber, formatPercent } from "./format.js";
import { describeTruncation, selectVisibleItems } from "./list.js";

/** The number of opacity levels above that of an empty node. */
const shadeCount = 8;
/** A heatmap with more rows than this uses thin rows, and labels every fourth. */
const maxTallHeatmapRows = 16;

/** @param {Run} run */
export function drawNodes(run) {
  const nodesPerRow = Math.ceil(run.node_count / run.bands.length);
  setChildren("nodes-note", [
    nodesPerRow > 1 && `A row is the mean of up to ${formatNumber(nodesPerRow)} nodes. `,
    describeTruncation(run.nodes.length, run.node_count, "those with the longest downtime or the most kills"),
  ]);
  setChildren("nodes-chart", [run.bands.length > 0 && createNodeHeatmap(run)]);
  const nodes = selectVisibleItems("nodes", run.nodes, (node) => `${node.name} ${node.rack} ${node.label}`);
  const headers = ["Node", "Rack, label", "#Memory", "#In use", "#Containers", "#Kills", "#Downtime"];
  setChildren("nodes-table", [nodes.length > 0 && createTable(headers, nodes.map(formatNodeRow))]);
}

/** @param {ClusterNode} node */
function formatNodeRow(node) {
  return [
    node.name,
    node.label ? `${node.rack}, ${node.label}` : node.rack,
    formatMemory(node.memory_gb),
    formatPercent(node.use),
    formatNumber(node.launches),
    formatNumber(node.kills),
    node.down_s ? formatDuration(node.down_s) : "–",
  ];
}

/** @param {string} hostName */
const abbreviateHostName = (hostName) => (hostName.length > 10 ? `…${hostName.split(".")[0].slice(-8)}` : hostName);

/** @param {Run} run */
function createNodeHeatmap(run) {
  const hasThinRows = run.bands.length > maxTallHeatmapRows;
  const rowHeight = hasThinRows ? 6 : 14;
  const chart = new Chart(run, rowHeight * run.bands.length, "Memory utilization of each node");
  const bucketWidth = run.node_step_s;
  const firstBucket = Math.floor(run.visibleStart / bucketWidth);

  /** @type {(bucket: number, y: number, height: number) => string} */
  const buildCellPath = (bucket, y, height) => {
    const left = chart.computeX(bucket * bucketWidth);
    const right = chart.computeX(Math.min((bucket + 1) * bucketWidth, run.end_s));
    return `M${left} ${y}H${right}v${height}H${left}z`;
  };

  // All cells of one shade share a path, because one element for each cell would be slow to draw.
  const pathsByShade = Array.from({ length: shadeCount + 1 }, () => "");
  let downPath = "";
  run.bands.forEach((row, rowIndex) => {
    const y = chart.top + rowIndex * rowHeight;
    sliceVisibleBuckets(run, row.use, bucketWidth).forEach((utilizationPercent, i) => {
      if (utilizationPercent < 0) return;
      const shade = Math.min(Math.ceil((utilizationPercent * shadeCount) / 100), shadeCount);
      pathsByShade[shade] += buildCellPath(firstBucket + i, y, rowHeight - 1);
    });
    for (const bucket of row.down) {
      downPath += buildCellPath(bucket, y, row.first === row.last ? rowHeight - 1 : 2);
    }
    if (!hasThinRows || rowIndex % 4 === 0) {
      chart.drawLeftLabel(y + Math.max(rowHeight - 4, 7), abbreviateHostName(row.first));
    }
  });
  pathsByShade.forEach((path, shade) => {
    chart.addElement("path", { class: "used cells", d: path, "fill-opacity": 0.06 + (0.94 * shade) / shadeCount });
  });
  chart.addElement("path", { class: "error cells", d: downPath });

  return chart.finishWithTooltip((time, y) => {
    const row = run.bands[Math.floor((y - chart.top) / rowHeight)];
    return row ? describeHeatmapCell(row, bucketWidth, time) : [];
  });
}

/** @type {(row: HeatmapRow, bucketWidth: number, time: number) => TooltipLine[]} */
function describeHeatmapCell(row, bucketWidth, time) {
  const utilizationPercent = getBucketValue(row.use, bucketWidth, time);
  const isSingleNode = row.first === row.last;
  return [
    isSingleNode ? row.first : `${row.first} to ${row.last}`,
    utilizationPercent < 0 ? "Not running" : `${utilizationPercent}% in use`,
    !isSingleNode && row.down.includes(Math.floor(time / bucketWidth)) && "Some nodes are down",
  ];
}

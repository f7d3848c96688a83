// Formats numbers, durations and wait reasons for display.

const integerFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const threeDigitFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compactFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" });

/** @param {number} value */
export function formatNumber(value) {
  const format = value >= 100 ? integerFormat : threeDigitFormat;
  return format.format(Math.round(value * 100) / 100);
}

/** @param {number} value */
export const formatCompactNumber = (value) => (value >= 1e6 ? compactFormat.format(value) : formatNumber(value));

/** @type {(count: number, noun: string) => string} */
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} fraction */
export function formatPercent(fraction) {
  if (fraction > 0 && fraction < 0.001) return "<0.1%";
  const decimalCount = fraction > 0 && fraction < 0.1 ? 1 : 0;
  return `${(100 * fraction).toFixed(decimalCount)}%`;
}

/** @param {number} gib */
export const formatMemory = (gib) => (gib >= 1024 ? `${formatNumber(gib / 1024)} TiB` : `${formatNumber(gib)} GiB`);

/** @param {number} gibSeconds */
export const formatGiBSeconds = (gibSeconds) => `${formatCompactNumber(gibSeconds)} GiB·s`;

/**
 * Formats seconds in its maxUnits largest units, as in "1h 5m".
 * @param {number} seconds
 */
export function formatDuration(seconds, maxUnits = 2) {
  if (seconds === Infinity) return "∞";
  if (seconds < 10) return `${Math.round(seconds * 10) / 10}s`;
  const wholeSeconds = Math.round(seconds);
  if (wholeSeconds < 60) return `${wholeSeconds}s`;
  const parts = [`${Math.floor(wholeSeconds / 60) % 60}m`, `${wholeSeconds % 60}s`];
  if (wholeSeconds >= 3600) parts.unshift(`${Math.floor(wholeSeconds / 3600)}h`);
  const nonzeroParts = parts.slice(0, maxUnits).filter((part) => !part.startsWith("0"));
  return nonzeroParts.join(" ");
}

/**
 * Formats a time since the start of the run, to the second.
 * @param {number} seconds
 */
export const formatTime = (seconds) => formatDuration(seconds, 3);

/** @type {Record<string, string>} */
const waitReasonDescriptions = {
  unreachable: "its AM cannot reach the ResourceManager",
  "no-nodes": "no eligible node is registered",
  "max-running-apps": "its queue or user is at the limit on running apps",
  "queue-am-limit": "its queue is at the AM resource limit",
  "user-am-limit": "its user is at the AM resource limit",
  "user-limit": "its user is at the user limit",
  "queue-max": "its queue is at its maximum",
  partition: "resources are available only in another partition",
  "no-room": "the cluster is full",
  "no-node-fits": "no single node has enough available resources for its container",
  placement: "the nodes that its placement constraints allow are full",
  "behind-others": "other apps are scheduled first",
};

/** @param {string} reason */
export const describeWaitReason = (reason) => waitReasonDescriptions[reason] ?? reason;

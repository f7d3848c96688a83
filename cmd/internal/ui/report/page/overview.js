// The overview: the outcome, the main metrics, the findings and the cluster's memory.
import { Chart, computeHoverTolerance, findVisibleMax, getBucketValue } from "./chart.js";
import { createHTML, setChildren } from "./dom.js";
import { describeWaitReason, formatCount, formatDuration, formatGiBSeconds } from "./format.js";
import { formatMemory, formatNumber, formatPercent } from "./format.js";

const maxFaultsInTooltip = 4;

/**
 * The text that precedes the end time, by outcome.
 * @type {Record<string, string>}
 */
const outcomePhrases = {
  completed: "Completed in",
  until: "Reached its time limit at",
  stalled: "Stalled, with apps that cannot make progress, at",
  livelock: "Ended in a livelock at",
  interrupted: "Interrupted at",
  violated: "Violated an invariant, and ended at",
};

/** @param {Run} run */
export function drawOverview(run) {
  const parts = [
    `${describeRunState(run)} ${formatDuration(run.end_s)} of emulated time`,
    formatCount(run.node_count, "node"),
    formatCount(run.queue_count, "queue"),
    formatCount(run.app_count, "app"),
    `seed ${run.seed}`,
  ];
  if (run.scheduling_mode) {
    parts.push(`${run.scheduling_mode} scheduling`);
  }
  if (run.diagnosis && (!run.live || run.live.over)) {
    parts.unshift(`${run.totals.apps_finished ? "The loop" : "No app finished"}: ${run.diagnosis}`);
  }
  setChildren("outcome", [parts.join(" · ")]);
  setChildren("tiles", createTiles(run));
  setChildren("findings", createFindings(run));
  setChildren("cluster-chart", [createClusterChart(run)]);
}

/** @param {Run} run */
function describeRunState({ live, outcome }) {
  if (live && !live.over) return live.paused ? "Paused at" : "Running, now at";
  return outcomePhrases[outcome] ?? outcome;
}

/** @type {(label: string, value: string, note: string) => HTMLElement} */
function createTile(label, value, note) {
  const noteElement = createHTML("dd", { class: "note" }, note);
  return createHTML("div", {}, createHTML("dt", {}, label), createHTML("dd", {}, value), noteElement);
}

/** @param {Run} run */
function createTiles({ totals, app_count: appCount }) {
  const failedCount = totals.apps_failed + totals.apps_rejected;
  const jobTimeNote = totals.apps_unfinished ? "" : `${formatDuration(totals.job_s.mean ?? Infinity)} each, on average`;
  const appsNote = failedCount ? `${formatNumber(failedCount)} failed or rejected` : jobTimeNote;
  const waitNote = `on average; longest ${formatDuration(totals.wait_s.max ?? Infinity)}`;
  const markedNote = `${formatNumber(totals.warned)} marked, ${formatNumber(totals.released)} released`;
  const lostFraction = totals.work_lost_gbs / (totals.allocated_gbs || 1);
  return [
    createTile("Apps finished", `${formatNumber(totals.apps_finished)} of ${formatNumber(appCount)}`, appsNote),
    createTile("Wait to start", formatDuration(totals.wait_s.mean ?? Infinity), waitNote),
    createTile("Memory allocated", formatPercent(totals.utilization), "of the cluster, on average"),
    createTile("Containers killed", formatNumber(totals.killed), totals.warned ? markedNote : "by preemption"),
    createTile("Work lost", formatPercent(lostFraction), "of the allocated GiB·s"),
  ];
}

/**
 * Returns the apps that had a wait, by descending total wait.
 * @param {Run} run
 */
export function listAppsByWaitTime(run) {
  return run.apps.filter((app) => app.waits.length > 0).sort((a, b) => b.waited_s - a.waited_s);
}

/** @type {(run: Run, app: App) => AppExplanation | undefined} */
export const findExplanation = (run, app) => run.explanations?.apps.find((entry) => entry.app === app.name);

/**
 * Returns the reason of the app's longest wait. An explanation takes precedence, because it can detect lost messages.
 * @type {(run: Run, app: App) => string}
 */
export const findWaitReason = (run, app) => findExplanation(run, app)?.reason ?? app.waits[0][2];

/** @type {(sectionId: string, text: string) => HTMLElement} */
const createFinding = (sectionId, text) => createHTML("li", {}, createHTML("a", { href: `#${sectionId}` }, text));

/** @param {Run} run */
function createFindings(run) {
  const findings = [];
  if (run.violations.length) {
    findings.push(createFinding("faults", `An invariant was violated: ${run.violations[0].text}`));
  }
  const waitingApps = listAppsByWaitTime(run);
  const [app] = waitingApps;
  if (app) {
    const reason = findWaitReason(run, app);
    const text = `${app.name} waited longest, for ${formatDuration(app.waited_s)}: ${describeWaitReason(reason)}.`;
    findings.push(createFinding("waits", text));
  }
  const [queue] = run.queues.toSorted((a, b) => b.starved_gbs - a.starved_gbs);
  if (queue?.starved_gbs > 0) {
    const starvation = formatGiBSeconds(queue.starved_gbs);
    const text = `${queue.path} had pending requests while below its guarantee: starved of ${starvation}.`;
    const finding = createFinding("queues", text);
    const starvedApp = waitingApps.find((other) => other.queue === queue.path && findExplanation(run, other)?.fix);
    if (starvedApp) {
      const flags = findExplanation(run, starvedApp)?.fix?.join(" ");
      finding.append(` A tested fix for ${starvedApp.name}: `, createHTML("code", {}, flags));
    }
    findings.push(finding);
  }
  if (run.totals.futile_kills) {
    const text = `${formatCount(run.totals.futile_kills, "ineffective kill")}: no beneficiary got the resources.`;
    findings.push(createFinding("preemption", text));
  }
  if (run.fault_count) {
    const [fault] = run.faults;
    const text = `The first fault occurred at ${formatDuration(fault?.from_s ?? 0)}: ${fault?.text}.`;
    findings.push(createFinding("faults", text));
  }
  return findings;
}

/** @param {Run} run */
function createClusterChart(run) {
  const chart = new Chart(run, 90, "Memory in use over time");
  const bucketWidth = run.step_s;
  chart.drawValueAxis(findVisibleMax(run, bucketWidth, run.capacity, run.running), formatMemory, 2);
  chart.drawSeries("area", "used", run.running, bucketWidth);
  chart.drawSeries("line", "limit", run.capacity, bucketWidth);
  for (const fault of run.faults) {
    chart.drawBar("error", fault.from_s, fault.to_s ?? fault.from_s, 0, 5);
  }
  const tolerance = computeHoverTolerance(run);
  return chart.finishWithTooltip((time) => {
    const running = formatMemory(getBucketValue(run.running, bucketWidth, time));
    const capacity = formatMemory(getBucketValue(run.capacity, bucketWidth, time));
    const faultTexts = run.faults
      .filter((fault) => fault.from_s - tolerance <= time && time <= (fault.to_s ?? fault.from_s) + tolerance)
      .slice(0, maxFaultsInTooltip)
      .map((fault) => fault.text);
    return [`${running} in use of ${capacity}`, ...faultTexts];
  });
}

// The timeline of the applications.
import { addSeries, Chart, findVisibleMax, getBucketValue, isTimeVisible } from "./chart.js";
import { createSVG, getElement, getInput, setChildren } from "./dom.js";
import { describeWaitReason, formatCount, formatDuration, formatGiBSeconds, formatNumber } from "./format.js";
import { describeTruncation, selectVisibleItems } from "./list.js";

/** A run with more apps than this also gets the sort selector and the chart of app counts. */
const maxAppsInSmallRun = 12;

// These are in pixels.
const appRowHeight = 34;
const appBarHeight = 11;
const meanCharacterWidth = 6.6;

/**
 * The ascending sort key for each option of #apps-order.
 * @type {Record<string, (app: App, run: Run) => number>}
 */
const appSortKeys = {
  waited: (app) => -app.waited_s,
  submitted: (app) => app.submit_s,
  lost: (app) => -app.work_lost_gbs,
  longest: (app, run) => app.submit_s - (app.finish_s ?? run.end_s),
};

/** @param {Run} run */
export function drawApps(run) {
  const hasManyApps = run.app_count > maxAppsInSmallRun;
  const getSortKey = appSortKeys[hasManyApps ? getInput("apps-order").value : "submitted"];
  const apps = run.apps.filter((app) => isAppVisible(run, app));
  apps.sort((a, b) => getSortKey(a, run) - getSortKey(b, run));
  const visibleApps = selectVisibleItems("apps", apps, (app) => `${app.name} ${app.queue} ${app.user} ${app.state}`);
  getElement("apps-order").hidden = !hasManyApps;
  getElement("app-counts").hidden = !hasManyApps;
  setChildren("apps-note", [describeTruncation(run.apps.length, run.app_count, "those that waited longest")]);
  setChildren("apps-chart", [hasManyApps && createAppCountChart(run)]);
  setChildren("apps-list", [visibleApps.length > 0 ? createAppTimeline(run, visibleApps) : "No app to show."]);
}

/** @type {(run: Run, app: App) => boolean} */
function isAppVisible(run, app) {
  const endTime = app.finish_s ?? (app.state === "rejected" ? app.submit_s : run.end_s);
  return app.submit_s <= run.visibleEnd && endTime >= run.visibleStart;
}

/** @param {App} app */
const hasFailed = (app) => app.state === "failed" || app.state === "rejected";

/** @param {Run} run */
function createAppCountChart(run) {
  const chart = new Chart(run, 80, "Number of running and pending apps");
  const bucketWidth = run.step_s;
  const totalCounts = addSeries(run.running_apps, run.pending_apps);
  chart.drawValueAxis(findVisibleMax(run, bucketWidth, totalCounts), formatNumber, 10);
  chart.drawSeries("area", "neutral", totalCounts, bucketWidth);
  chart.drawSeries("area", "used", run.running_apps, bucketWidth);
  return chart.finishWithTooltip((time) => [
    `${formatNumber(getBucketValue(run.running_apps, bucketWidth, time))} running`,
    `${formatNumber(getBucketValue(run.pending_apps, bucketWidth, time))} pending`,
  ]);
}

/** @type {(run: Run, apps: App[]) => SVGElement} */
function createAppTimeline(run, apps) {
  const chart = new Chart(run, apps.length * appRowHeight, "Timeline of apps", 0);
  apps.forEach((app, i) => drawAppRow(chart, app, i * appRowHeight + 19));
  return chart.finishWithTooltip((time, y) => {
    const app = apps[Math.floor(y / appRowHeight)];
    if (!app) return [];
    const wait = app.waits.find(([startTime, endTime]) => startTime <= time && time <= endTime);
    return [...describeApp(app), wait && describeWait(wait)];
  });
}

/** @type {(chart: Chart, app: App, barY: number) => void} */
function drawAppRow(chart, app, barY) {
  const appEndTime = app.finish_s ?? chart.run.end_s;
  drawAppLabel(chart, app, barY - 5);
  if (app.state !== "rejected") chart.drawBar("neutral", app.submit_s, app.start_s ?? appEndTime, barY, appBarHeight);
  if (app.start_s !== null) chart.drawBar("used", app.start_s, appEndTime, barY, appBarHeight);
  for (const [startTime, endTime] of app.waits) {
    chart.drawBar("starved", startTime, endTime, barY + 5, 6);
  }
  const failureTime = app.finish_s ?? app.submit_s;
  if (hasFailed(app) && isTimeVisible(chart.run, failureTime)) {
    const cross = `M${chart.computeX(failureTime) - 4} ${barY + 1.5}l8 8m0 -8l-8 8`;
    chart.addElement("path", { class: "kill", d: cross });
  }
}

/**
 * Draws the label at the start of the app's bar, or as far left of it as is needed to fit. It omits the trailing
 * details that do not fit.
 * @type {(chart: Chart, app: App, y: number) => void}
 */
function drawAppLabel(chart, app, y) {
  const availableCharacters = chart.right / meanCharacterWidth - app.name.length - 2;
  const details = listAppDetails(app);
  while (details.length > 1 && details.join(" · ").length > availableCharacters) details.pop();
  const text = details.join(" · ");
  const maxX = (availableCharacters - text.length) * meanCharacterWidth;
  const x = Math.max(0, Math.min(chart.computeX(app.submit_s), maxX));
  const label = chart.addElement("text", { class: "row", x, y });
  label.append(createSVG("tspan", { class: "name" }, app.name), createSVG("tspan", { dx: 8 }, text));
}

/** @param {App} app */
function listAppDetails(app) {
  const details = [
    hasFailed(app) && `${app.state}: ${app.diagnosis}`,
    app.queue,
    app.waited_s > 0 && `waited ${formatDuration(app.waited_s)}`,
    app.killed > 0 && `${formatCount(app.killed, "container")} killed`,
    app.work_lost_gbs > 0 && `lost ${formatGiBSeconds(app.work_lost_gbs)}`,
  ];
  return details.filter(Boolean);
}

/**
 * Returns the tooltip lines for app.
 * @param {App} app
 */
function describeApp(app) {
  const times = [
    `Submitted at ${formatDuration(app.submit_s)}`,
    app.start_s !== null && `started at ${formatDuration(app.start_s)}`,
    app.finish_s !== null && `ended at ${formatDuration(app.finish_s)}`,
  ];
  return [
    `${app.name}, user ${app.user}: ${app.state}`,
    listAppDetails(app).join(" · "),
    times.filter(Boolean).join(", "),
  ];
}

/** @param {Wait} wait */
function describeWait([startTime, endTime, reason]) {
  return `No container for ${formatDuration(endTime - startTime)}: ${describeWaitReason(reason)}`;
}

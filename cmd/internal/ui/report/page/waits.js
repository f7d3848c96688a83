// The longest wait of each application, and its explanation.
import { createHTML, setChildren } from "./dom.js";
import { describeWaitReason, formatDuration } from "./format.js";
import { selectVisibleItems } from "./list.js";
import { findExplanation, findWaitReason, listAppsByWaitTime } from "./overview.js";

/**
 * The state of each explanation that the user has toggled, by app name, so that a redraw preserves it.
 * @type {Map<string, boolean>}
 */
const isExpandedByApp = new Map();

/** @param {Run} run */
export function drawWaits(run) {
  const apps = selectVisibleItems("waits", listAppsByWaitTime(run), (app) => {
    return `${app.name} ${app.queue} ${findWaitReason(run, app)}`;
  });
  const cards = apps.map((app, i) => createWaitCard(run, app, i === 0));
  setChildren("waits-note", [run.explanations?.missing]);
  setChildren("waits-list", cards.length > 0 ? cards : ["No app waited for containers."]);
}

/** @type {(run: Run, app: App, isExpandedByDefault: boolean) => HTMLElement} */
function createWaitCard(run, app, isExpandedByDefault) {
  const explanation = findExplanation(run, app);
  const heading = createWaitHeading(app, findWaitReason(run, app));
  if (!explanation) return createHTML("article", {}, ...heading);
  const isExpanded = isExpandedByApp.get(app.name) ?? isExpandedByDefault;
  const card = createHTML("details", isExpanded ? { open: "" } : {});
  card.append(createHTML("summary", {}, ...heading), createHTML("p", {}, explanation.headline));
  for (const { title, lines } of explanation.sections) {
    card.append(createHTML("h3", {}, title), ...lines.map(createExplanationLine));
  }
  card.ontoggle = () => isExpandedByApp.set(app.name, card.hasAttribute("open"));
  return card;
}

/** @type {(app: App, reason: string) => ElementChild[]} */
function createWaitHeading(app, reason) {
  const [[startTime, endTime]] = app.waits;
  const duration = endTime - startTime;
  const hasOtherWaits = app.waited_s - duration >= 1;
  return [
    createHTML("b", {}, app.name),
    ` received no container for ${formatDuration(duration)}, from ${formatDuration(startTime)}: `,
    `${describeWaitReason(reason)} (`,
    createHTML("code", {}, reason),
    ").",
    hasOtherWaits && ` It waited ${formatDuration(app.waited_s)} in total.`,
  ];
}

/**
 * An indented line is a formula, a setting or a command, and is displayed preformatted.
 * @param {string} line
 */
function createExplanationLine(line) {
  return line.startsWith("  ") ? createHTML("pre", {}, line.slice(2)) : createHTML("p", {}, line);
}

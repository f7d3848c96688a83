// The sequence diagram of one preemption.
import { createHTML, createSVG, getElement, getInput, setChildren, setOptions } from "./dom.js";
import { formatTime } from "./format.js";

/** @type {Record<string, string>} */
const roleLabels = { am: "AM of", rm: "Resource Manager", nm: "Node", store: "Store" };

// These are in pixels from the top of a step.
const arrowY = 26;
const arrowLabelY = 17;

/** @param {Run} run */
export function drawSequenceDiagram(run) {
  const outcomes = run.preemptions.map((preemption) => preemption.ending);
  setOptions("preemption-outcome", outcomes);
  getElement("preemption-outcome").hidden = outcomes.length < 2;
  const diagram = run.preemptions.find((preemption) => preemption.ending === getInput("preemption-outcome").value);
  getElement("preemption-intro").hidden = !diagram;
  if (!diagram) {
    setChildren("preemption-steps", ["No container was preempted."]);
    return;
  }
  const startTime = diagram.steps[0].at_s;
  const title = createHTML("b", {}, `${diagram.ending}: ${diagram.container}`);
  const source = diagram.recorded
    ? "Each recorded message is drawn at the time it was sent."
    : "The messages are inferred from events, and drawn at the time of their cause or their effect.";
  const participants = diagram.lanes.map(({ role, name }) =>
    createHTML("div", {}, roleLabels[role] ?? role, name !== role && createHTML("b", {}, name)),
  );
  setChildren("preemption-steps", [
    createHTML("p", {}, title, `, starting at ${formatTime(startTime)}. ${source}`),
    createHTML("div", { class: "step" }, createHTML("div", { class: "participants" }, ...participants)),
    ...diagram.steps.map((step) => createStepRow(step, startTime, participants.length)),
  ]);
}

/** @type {(step: SequenceStep, startTime: number, participantCount: number) => HTMLElement} */
function createStepRow(step, startTime, participantCount) {
  const timeOffset = createHTML("span", { class: "note" }, `+${(step.at_s - startTime).toFixed(3)} s`);
  const description = createHTML("p", {}, timeOffset, createHTML("span", {}, step.text));
  return createHTML("div", { class: "step" }, createArrow(step, participantCount), description);
}

/** @type {(step: SequenceStep, participantCount: number) => SVGElement} */
function createArrow(step, participantCount) {
  /** @param {number} participantIndex */
  const computeX = (participantIndex) => `${((participantIndex + 0.5) * 100) / participantCount}%`;
  const lifelines = Array.from({ length: participantCount }, (_, i) =>
    createSVG("line", { class: "lifeline", x1: computeX(i), x2: computeX(i), y1: 0, y2: "100%" }),
  );
  const middleX = computeX((step.from + step.to) / 2);
  const endX = step.lost ? middleX : computeX(step.to);
  return createSVG(
    "svg",
    { class: "arrow", role: "img", "aria-label": step.message },
    ...lifelines,
    createSVG("line", { class: "message", x1: computeX(step.from), x2: endX, y1: arrowY, y2: arrowY }),
    createSVG("svg", { x: endX, y: arrowY, overflow: "visible" }, createArrowhead(step)),
    createSVG("text", { class: "row name", x: middleX, y: arrowLabelY, "text-anchor": "middle" }, step.message),
  );
}

/**
 * Returns a cross for a dropped message, a dot for a local action, and otherwise a triangle.
 * @param {SequenceStep} step
 */
function createArrowhead(step) {
  if (step.lost) return createSVG("path", { class: "kill", d: "M-4 -4l8 8m0 -8l-8 8" });
  const direction = Math.sign(step.to - step.from);
  if (direction === 0) return createSVG("circle", { class: "arrowhead", r: 4 });
  return createSVG("path", { class: "arrowhead", d: `M0 0l${-9 * direction} -4.5v9z` });
}

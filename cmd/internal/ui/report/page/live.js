// Polls a live run for updates, and sends its control commands.
import { getElement, getInput, setChildren, setOptions } from "./dom.js";

const speedOptions = ["1", "10", "100", "1000", "auto"];
const allTopicsOption = "all";
const maxNodeSuggestions = 200;
const minPollIntervalMs = 500;
/** The poll interval is at least this multiple of the time that the last update took to fetch and draw. */
const pollBackoffFactor = 3;

/** Ends the current poll interval early. */
let triggerPoll = () => {};

/** @param {string} text */
const showStatus = (text) => setChildren("status", [text]);

/** @param {string} id */
const hasFocus = (id) => document.activeElement === getElement(id);

const isRunPaused = () => getElement("pause").dataset.paused === "true";

/** @param {Run} run */
export function drawControls({ live, nodes }) {
  if (!live) return;
  getInput("controls").disabled = live.over;
  getElement("pause").dataset.paused = String(live.paused);
  setChildren("pause", [live.paused ? "Resume" : "Pause"]);
  setOptions("speed", speedOptions.includes(live.speed) ? speedOptions : [live.speed, ...speedOptions]);
  if (!hasFocus("speed")) getInput("speed").value = live.speed;
  setOptions("drop-topic", [allTopicsOption, ...live.topics]);
  const nodeNames = nodes.slice(0, maxNodeSuggestions).map((node) => node.name);
  setOptions("node-names", nodeNames.sort());
  if (!hasFocus("crash-node")) getInput("crash-node").value ||= nodes[0]?.name ?? "";
  if (live.over) showStatus("The run has ended.");
}

/** @type {(action: string, body: object, successMessage?: string) => Promise<void>} */
async function sendCommand(action, body, successMessage = "") {
  try {
    const response = await fetch(`/control/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    showStatus(response.ok ? successMessage : await response.text());
  } catch {
    showStatus("The request to yarnlab failed.");
  }
  triggerPoll();
}

/**
 * Sends a fault with the selected duration.
 * @type {(action: string, body: object, successMessage: string) => Promise<void>}
 */
function injectFault(action, body, successMessage) {
  const durationSeconds = Number(getInput("fault-duration").value);
  const pauseNotice = isRunPaused() ? " It takes effect when the run resumes." : "";
  return sendCommand(action, { ...body, for_s: durationSeconds }, successMessage + pauseNotice);
}

function registerControlHandlers() {
  getElement("pause").onclick = () => sendCommand("pause", { paused: !isRunPaused() });
  getElement("speed").onchange = () => sendCommand("speed", { speed: getInput("speed").value });
  getElement("crash").onclick = () => {
    const node = getInput("crash-node").value.trim();
    return injectFault("crash", { node }, `Crashed ${node}.`);
  };
  getElement("drop").onclick = () => {
    const topic = getInput("drop-topic").value;
    const topics = topic === allTopicsOption ? [] : [topic];
    const probability = Number(getInput("drop-probability").value);
    return injectFault("drop", { share: probability, messages: topics }, "Dropping messages.");
  };
  getElement("stop-dropping").onclick = () => sendCommand("heal", {}, "No longer dropping messages.");
}

/**
 * Resolves after intervalMs, or earlier if triggerPoll is called.
 * @param {number} intervalMs
 */
function waitForNextPoll(intervalMs) {
  return new Promise((resolve) => {
    triggerPoll = () => resolve(null);
    setTimeout(triggerPoll, intervalMs);
  });
}

/** @returns {Promise<PageData | undefined>} Undefined if the request fails. */
async function fetchPageData() {
  try {
    const response = await fetch("/view");
    return await response.json();
  } catch {
    return undefined;
  }
}

/**
 * Enables the controls, and calls onUpdate with each new view until the run ends or the server stops.
 * @param {(data: PageData) => void} onUpdate
 */
export async function pollUntilRunEnds(onUpdate) {
  registerControlHandlers();
  let updateDurationMs = 0;
  for (;;) {
    await waitForNextPoll(Math.max(minPollIntervalMs, pollBackoffFactor * updateDurationMs));
    const updateStartMs = performance.now();
    const data = await fetchPageData();
    if (!data) {
      showStatus("yarnlab has stopped. This is the last state that it reported.");
      getInput("controls").disabled = true;
      return;
    }
    onUpdate(data);
    if (data.live?.over) return;
    updateDurationMs = performance.now() - updateStartMs;
  }
}

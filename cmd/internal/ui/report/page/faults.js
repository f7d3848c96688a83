// Faults, dropped messages and invariant violations.
import { createHTML, createTable, setChildren } from "./dom.js";
import { formatCount, formatDuration, formatNumber, formatTime } from "./format.js";
import { describeTruncation, selectVisibleItems } from "./list.js";

/** @param {Run} run */
export function drawFaults(run) {
  const notes = [
    ...run.violations.map(describeViolation),
    describeDroppedMessages(run),
    run.fault_count === 0 && "No fault was injected.",
    describeTruncation(run.faults.length, run.fault_count, "the earliest"),
  ];
  const paragraphs = notes.map((note) => note && createHTML("p", {}, note));
  setChildren("faults-notes", paragraphs);

  const faults = selectVisibleItems("faults", run.live ? run.faults.toReversed() : run.faults);
  const rows = faults.map((fault) => [formatTime(fault.from_s), formatFaultDuration(fault), fault.text]);
  setChildren("faults-table", [rows.length > 0 && createTable(["Time", "Duration", "Description"], rows)]);
}

/** @param {Run["violations"][number]} violation */
function describeViolation(violation) {
  return `The invariant “${violation.invariant}” was violated at ${formatDuration(violation.at_s)}: ${violation.text}`;
}

/** @param {Run} run */
function describeDroppedMessages(run) {
  const countsByTopic = Object.entries(run.dropped).sort((a, b) => b[1] - a[1]);
  if (countsByTopic.length === 0) return "";
  const breakdown = countsByTopic.map(([topic, count]) => `${formatNumber(count)} ${topic}`).join(", ");
  return `The network dropped ${formatCount(run.totals.messages_dropped, "message")}: ${breakdown}.`;
}

/** @param {Fault} fault */
function formatFaultDuration({ from_s: startTime, to_s: endTime }) {
  if (endTime === null) return "permanent";
  return endTime > startTime ? formatDuration(endTime - startTime) : "";
}

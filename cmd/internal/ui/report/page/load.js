// Draws how well the roles of a live run keep up with its clock.
import { createHTML, createTable, setChildren } from "./dom.js";
import { formatNumber } from "./format.js";

/** @type {Record<string, string>} */
const roleTitles = {
  driver: "Driver",
  store: "Store",
  rm: "ResourceManager",
  nm: "NodeManagers",
  am: "ApplicationMasters",
};

/** @param {Run} run */
export function drawLoad({ live }) {
  const load = live?.load;
  if (!load) return;
  const headers = ["Role", "#Handled", "#Mailbox depth"];
  headers.push("#Latency p50", "#Latency p99", "#Lateness p50", "#Lateness p99");
  const rows = load.roles.map((role) => [
    roleTitles[role.role] ?? role.role,
    formatNumber(role.handled),
    formatNumber(role.max_mailbox_depth),
    ...[role.latency_ms.p50, role.latency_ms.p99, role.lateness_ms.p50, role.lateness_ms.p99].map(
      (milliseconds) => `${formatNumber(milliseconds)} ms`,
    ),
  ]);
  setChildren("load-table", [
    createHTML("p", {}, `The clock ran at ${formatNumber(load.achieved_speed)} times real time.`),
    load.overload && createHTML("p", { role: "alert" }, `This run is too late to be trusted: ${load.overload}.`),
    createTable(headers, rows),
  ]);
}

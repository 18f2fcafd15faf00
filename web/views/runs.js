// The latest runs: flows, and the ids that agents gave their own work.

import { call } from "../api.js";
import { h } from "../dom.js";
import { counted, duration, plain } from "../format.js";
import { live } from "../live.js";
import { sortableTable, table } from "../table.js";
import {
  badge,
  card,
  code,
  empty,
  go,
  heading,
  link,
  opener,
  outcomeOf,
  quiet,
  when,
} from "../widgets.js";

const PAGE = 50,
  MAX_LISTED = 1000;

export const NO_RUNS = () =>
  empty(
    "No flow has run yet. ",
    link(["start"], "Start one"),
    ", or use ",
    code("hacoo flow run"),
    ".",
  );

/** @param {RunSummary} run */
export const titleOf = (run) =>
  [run.params.top && plain(run.params.top), run.template, run.over && "sweep"]
    .filter(Boolean)
    .join(" · ");

/** @param {RunSummary} run */
const took = (run) => run.finished_at && run.finished_at - run.started_at;

/** @param {RunSummary} run */
function outcome(run) {
  const left = [...(run.not_run ?? []), ...(run.not_covered ?? [])];
  const title = `Not covered: ${left.join("; ")}`;
  return [badge(outcomeOf(run)), left.length > 0 && h("span", { title }, " ", quiet("in part"))];
}

/** @type {Column<RunSummary>[]} */
const COLUMNS = [
  { name: "Outcome", show: outcome, value: outcomeOf },
  { name: "Run", show: (run) => link(["runs", run.run_id], titleOf(run)), value: titleOf },
  { name: "Id", class: "wide", show: (run) => quiet(code(run.run_id)), value: (run) => run.run_id },
  { name: "User", class: "wide", show: (run) => run.user, value: (run) => run.user },
  {
    name: "WNS (ns)",
    class: "number",
    show: (run) => plain(run.metrics?.wns),
    value: (run) => run.metrics?.wns,
  },
  {
    name: "Started",
    class: "number",
    show: (run) => when(run.started_at),
    value: (run) => run.started_at,
  },
  {
    name: "Took",
    class: "number wide",
    show: (run) => (run.finished_at ? duration(took(run) ?? 0) : plain(null)),
    value: took,
  },
];

/** @param {RunSummary[]} runs */
export const runsTable = (runs) => table(runs, COLUMNS);

/** @param {Decision[]} decisions */
function agentRuns(decisions) {
  /** @type {Map<string, Decision[]>} */
  const byRun = new Map();
  for (const decision of decisions.toReversed())
    if (decision.run_id)
      byRun.set(decision.run_id, [...(byRun.get(decision.run_id) ?? []), decision]);
  if (!byRun.size) return empty("A run shows here once an agent records a decision under its id.");
  return table(
    [...byRun],
    [
      { name: "Run", show: ([id]) => link(["runs", id], id) },
      {
        name: "Agents",
        class: "wide",
        show: ([, all]) => [...new Set(all.map((d) => d.agent))].join(", "),
      },
      { name: "Last decision", show: ([, [last]]) => last.action },
      { name: "At", class: "number", show: ([, [last]]) => when(last.ts) },
    ],
  );
}

/** @type {View} */
export function runsView(_, query) {
  const limit = Math.min(MAX_LISTED, Number(query.get("limit")) || PAGE),
    draw = sortableTable();
  return [
    heading("Runs", null, null, [
      h("a", { class: "button", href: "#/verification" }, "Verifications"),
      h("a", { class: "button", href: "#/compare" }, "Compare two"),
      h("a", { class: "button primary", href: "#/start" }, "Start a flow"),
    ]),
    card(
      "Flows",
      live(
        ["work"],
        () => call("api_flow_list", { limit }),
        (runs) =>
          !runs.length
            ? NO_RUNS()
            : [
                draw(runs, COLUMNS),
                runs.length === limit &&
                  h(
                    "div",
                    { class: "toolbar" },
                    quiet(`The latest ${counted(limit, "run")}.`),
                    limit < MAX_LISTED && link(["runs"], "Load older ones", { limit: 4 * limit }),
                  ),
              ],
      ),
    ),
    h(
      "div",
      { class: "columns" },
      card(
        "Where agents last decided",
        live(["work"], () => call("api_decision_query", { limit: 100 }), agentRuns),
      ),
      card(
        "Open another",
        opener("A run, by its id", "run-…", (id) => go(["runs", id])),
      ),
    ),
  ];
}

// A sweep: its points as a table and as a plot, each of which leads to the point's run.

import { h } from "../dom.js";
import { label, number, plain } from "../format.js";
import { scatterPlot } from "../plots.js";
import { sortableTable } from "../table.js";
import { badge, card, empty, field, go, link, outcomeOf, quiet } from "../widgets.js";

/** @param {SweepRow[]} rows @param {"params" | "metrics"} part */
const namesIn = (rows, part) => [
  ...new Set(rows.flatMap((row) => Object.keys(row[part]).filter((n) => row[part][n] != null))),
];

/** @param {SweepRow} row @param {string} name */
const valueOf = (row, name) => row.metrics[name] ?? row.params[name];

/** @param {SweepRow} row */
function noteOf({ stopped_by: stop, error, not_run = [], not_covered = [] }) {
  if (stop)
    return `${label(stop.metric).words} was ${number(stop.value)} after ${stop.stage}, where the best had ${number(stop.best_value)}.`;
  const left = [...not_run, ...not_covered];
  return error ?? (left.length ? `Not covered: ${left.join("; ")}.` : null);
}

/** @param {Sweep} sweep @returns {Column<SweepRow>[]} */
function columnsOf({ rows, best, unbeaten }) {
  /** @param {SweepRow} row */
  const rank = ({ run_id: id }) =>
    id && (id === best?.run_id ? "best" : unbeaten.includes(id) ? "unbeaten" : null);
  /** @param {"params" | "metrics"} part */
  const figures = (part) =>
    namesIn(rows, part).map((name) => ({
      name: titleOf(name),
      class: "number",
      show: (/** @type {SweepRow} */ row) => plain(row[part][name]),
      value: (/** @type {SweepRow} */ row) => row[part][name],
    }));
  return [
    { name: "Outcome", show: (row) => badge(outcomeOf(row)), value: outcomeOf },
    ...figures("params"),
    ...figures("metrics"),
    { name: "Rank", show: rank, value: rank },
    {
      name: "Run",
      show: (row) => row.run_id && link(["runs", row.run_id], row.run_id),
      value: (row) => row.run_id,
    },
    { name: "Note", class: "wide", show: (row) => quiet(noteOf(row)), value: noteOf },
  ];
}

/** @param {string} name */
function titleOf(name) {
  const { words, unit } = label(name);
  return unit ? `${words} (${unit})` : words;
}

/** @param {Sweep} sweep @param {string} across @param {string} up @returns {import("../plots.js").Point[]} */
const pointsOf = ({ rows, best }, across, up) =>
  rows.flatMap((row) => {
    const place = valueOf(row, across),
      value = valueOf(row, up),
      id = row.run_id;
    if (!id || typeof place !== "number" || typeof value !== "number") return [];
    const effect = { pass: "better", fail: "worse" }[outcomeOf(row)] ?? null;
    const title = `${outcomeOf(row)} at ${plain(row.params)}`;
    const choose = () => go(["runs", id]);
    return {
      place,
      value,
      effect,
      title,
      choose,
      key: id,
      series: id,
      chosen: id === best?.run_id,
    };
  });

/** @param {Sweep} sweep @param {URLSearchParams} query */
function plot(sweep, query) {
  const names = [...namesIn(sweep.rows, "params"), ...namesIn(sweep.rows, "metrics")].filter(
    (name) => sweep.rows.some((row) => typeof valueOf(row, name) === "number"),
  );
  const across = query.get("across") ?? names[0],
    up = query.get("up") ?? names.find((name) => !(name in sweep.over) && name !== across);
  const points = up ? pointsOf(sweep, across, up) : [];
  /** @param {string} axis @param {string | undefined} chosen */
  const choice = (axis, chosen) =>
    h(
      "select",
      {
        "data-key": axis,
        onchange: (/** @type {Event} */ { target }) =>
          target instanceof HTMLSelectElement &&
          go(["runs", sweep.run_id], { across, up, [axis]: target.value }),
      },
      names.map((name) => h("option", { value: name, selected: name === chosen }, titleOf(name))),
    );
  return [
    h(
      "div",
      { class: "toolbar" },
      field("Across", choice("across", across)),
      field("Up", choice("up", up)),
    ),
    up && points.length
      ? h("div", { class: "plots" }, scatterPlot(`${titleOf(up)} by ${titleOf(across)}`, points))
      : empty("No point has both of these figures yet."),
  ];
}

/** Gives a function that draws a sweep, in an order that outlasts each drawing. @param {URLSearchParams} query */
export function sweepCards(query) {
  const draw = sortableTable();
  return (/** @type {Sweep} */ sweep) => [
    card("Points", draw(sweep.rows, columnsOf(sweep)), quiet(sweep.best_by)),
    card("Plot", plot(sweep, query)),
  ];
}

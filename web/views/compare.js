// Two runs side by side.

import { call } from "../api.js";
import { h } from "../dom.js";
import { gallery } from "../files.js";
import { figure, label, moment, plain, signed } from "../format.js";
import { live } from "../live.js";
import { table } from "../table.js";
import {
  badge,
  card,
  empty,
  facts,
  field,
  form,
  go,
  heading,
  link,
  outcomeOf,
  quiet,
} from "../widgets.js";
import { NO_RUNS, titleOf } from "./runs.js";

/** @param {RunSummary[]} runs @param {string[]} ids */
function chooser(runs, ids) {
  if (!runs.length) return NO_RUNS();
  const names = new Map(
    runs.map((run) => [
      run.run_id,
      `${titleOf(run)}, ${moment(run.started_at)}, ${outcomeOf(run)} (${run.run_id})`,
    ]),
  );
  /** @param {string} name @param {string} id */
  const select = (name, id) =>
    field(
      `Run ${name.toUpperCase()}`,
      h(
        "select",
        { name, required: true },
        !names.has(id) && h("option", { value: id }, id || "Choose a run"),
        [...names].map(([value, text]) => h("option", { value, selected: value === id }, text)),
      ),
    );
  return form(
    "toolbar",
    (values) => go(["compare"], values),
    select("a", ids[0]),
    select("b", ids[1]),
    h("button", {}, "Compare"),
  );
}

/** @param {Role} role @param {string} name */
const marked = (role, name) => (role.estimate ? `estimated_${name}` : name);

/** @param {Run} run @returns {Fields} */
function verdictsOf(run) {
  const judged =
    run.table?.map((role) => [marked(role, role.role), outcomeOf(role)]) ??
    run.stages.filter((stage) => stage.verdict).map((stage) => [stage.key, outcomeOf(stage)]);
  return { "whole run": outcomeOf(run), ...Object.fromEntries(judged) };
}

/** @param {Run} run @returns {Fields} */
const figuresOf = (run) =>
  run.table
    ? Object.fromEntries(
        run.table.flatMap((role) =>
          Object.entries(role.figures).map(([name, value]) => [marked(role, name), value]),
        ),
      )
    : { ...run.metrics };

/** @param {Run[]} runs @param {(run: Run) => Fields} read @param {(name: string, value: unknown) => Child} show */
function sideBySide(runs, read, show, onlyChanges = false) {
  const [a, b] = runs.map(read);
  /** @param {string} name */
  const differs = (name) => JSON.stringify(a[name]) !== JSON.stringify(b[name]);
  /** @param {string} name */
  const change = (name) => {
    const from = a[name],
      to = b[name];
    if (!differs(name)) return quiet("same");
    return h(
      "b",
      {},
      typeof from === "number" && typeof to === "number" ? signed(to - from) : "differs",
    );
  };
  const names = Object.keys({ ...a, ...b }).filter((name) => !onlyChanges || differs(name));
  if (!names.length)
    return empty(onlyChanges ? "The two have the same parameters." : "Neither run has any.");
  return h(
    "div",
    { class: "even" },
    table(names, [
      { name: "Name", show: (name) => (onlyChanges ? name : label(name).words) },
      { name: "A", class: "number", show: (name) => show(name, a[name]) },
      { name: "B", class: "number", show: (name) => show(name, b[name]) },
      { name: "B − A", class: "number wide", show: change },
    ]),
  );
}

/** @type {View} */
export function compareView(_, query) {
  const ids = [query.get("a") ?? "", query.get("b") ?? ""],
    galleries = ids.map(gallery);
  const load = () => Promise.all(ids.map((run_id) => call("api_flow_status", { run_id })));
  return [
    heading("Compare two runs"),
    h(
      "section",
      { class: "card" },
      live(
        [],
        () => call("api_flow_list", { limit: 100 }),
        (runs) => chooser(runs, ids),
      ),
    ),
    ids.every(Boolean) &&
      live(["work"], load, (runs) => [
        h(
          "div",
          { class: "pair" },
          h(
            "div",
            { class: "stack" },
            card(
              "Verdicts",
              sideBySide(runs, verdictsOf, (_, value) => badge(String(value ?? "not_run"))),
            ),
            runs.some((run) => run.not_covered?.length) &&
              card(
                "Not covered",
                facts({ A: runs[0].not_covered?.join("; "), B: runs[1].not_covered?.join("; ") }),
              ),
            card(
              "Parameters that differ",
              sideBySide(
                runs,
                (run) => run.params,
                (_, value) => plain(value),
                true,
              ),
            ),
          ),
          card("Figures", sideBySide(runs, figuresOf, figure)),
        ),
        h(
          "div",
          { class: "pair" },
          runs.map((run, i) =>
            card(
              ["AB"[i], " · ", link(["runs", run.run_id], run.run_id)],
              galleries[i](
                run.artifacts.toSorted((x, y) => plain(x.name).localeCompare(plain(y.name))),
              ) || empty("This run made no pictures."),
            ),
          ),
        ),
      ]),
  ];
}

// One run: its stages in time, its decisions and their effects, and its pictures.

import { call } from "../api.js";
import { address, h } from "../dom.js";
import { gallery } from "../files.js";
import { duration } from "../format.js";
import { live } from "../live.js";
import {
  action,
  badge,
  card,
  code,
  dotted,
  facts,
  fold,
  heading,
  link,
  notice,
  outcomeOf,
  when,
} from "../widgets.js";
import { decisionExplorer } from "./decisions.js";
import { titleOf } from "./runs.js";
import { sweepCards } from "./sweep.js";
import { timeline } from "./timeline.js";

/** @param {string} id @param {Run | Sweep | null} run */
function head(id, run) {
  const audit = h("a", { class: "button", href: address(["audit"], { run_id: id }) }, "Audit");
  if (!run) return heading(id, null, "Agents' own work under this id; no flow has it.", audit);
  const cancel = () => call("api_flow_cancel", { run_id: id }),
    isSweep = "rows" in run;
  return [
    heading(
      titleOf(run),
      badge(outcomeOf(run)),
      dotted(
        code(id),
        run.user,
        run.sweep_id && ["a point of ", link(["runs", run.sweep_id], run.sweep_id)],
        ["started ", when(run.started_at)],
        run.finished_at && `took ${duration(run.finished_at - run.started_at)}`,
      ),
      [
        audit,
        !isSweep && h("a", { class: "button", href: address(["compare"], { a: id }) }, "Compare"),
        run.status === "running"
          ? action("Cancel run", cancel, {
              class: "danger",
              confirm: "Stop this run, its calls and its instances?",
            })
          : !isSweep &&
            h(
              "a",
              { class: "button", href: address(["start", run.template], { like: id }) },
              "Run again",
            ),
      ],
    ),
    run.error && notice("bad", run.error),
    !!run.not_run?.length && notice("open", `These checks did not run: ${run.not_run.join(", ")}.`),
    !!run.not_covered?.length &&
      notice("open", `The verdict does not cover: ${run.not_covered.join("; ")}.`),
  ];
}

/** @param {Run} run */
function coverage(run) {
  const rows = Object.entries(run.covered ?? {}).flatMap(([stage, kinds]) =>
    Object.entries(kinds).map(([kind, names]) => [`${stage} ${kind}`, [names].flat().join(", ")]),
  );
  return rows.length > 0 && card("Covered", facts(Object.fromEntries(rows)));
}

/** @type {View} */
export function runView([id], query) {
  const explorer = decisionExplorer(id, query.get("decision")),
    pictures = gallery(),
    drawSweep = sweepCards(query);
  return live(
    ["work"],
    () => call("api_flow_trace", { run_id: id, audit_limit: 0 }),
    (trace) => {
      const { run } = trace,
        shown = run && pictures(run.artifacts);
      if (run && "rows" in run)
        return [head(id, run), drawSweep(run), card("Parameters", facts(run.params))];
      return [
        head(id, run),
        explorer.warnings(trace),
        run && card("Stages", timeline(run)),
        run && coverage(run),
        explorer.draw(trace),
        shown && card("Pictures", shown),
        run &&
          h(
            "section",
            { class: "card" },
            fold("parameters", "Parameters", () => facts(run.params)),
            fold("files", "Files", () =>
              facts({
                folder: run.workdir,
                ...Object.fromEntries(run.artifacts.map(({ name, path }) => [name, path])),
              }),
            ),
          ),
      ];
    },
  );
}

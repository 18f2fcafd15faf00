// A run's stages on one axis of time. A flow with a table of verdicts has a lane for each of its rows.

import { h } from "../dom.js";
import { counted, duration } from "../format.js";
import { strip } from "../plots.js";
import { badge, dotted, empty, figures, link, outcomeOf, quiet, toneOf } from "../widgets.js";

/** @param {Run} run */
export function timeline(run) {
  const end =
    run.finished_at ??
    Math.max(Date.now() / 1000, ...run.stages.map((s) => s.finished_at ?? s.started_at));
  const length = Math.max(end - run.started_at, 0.001);

  /** @param {Child} name @param {string} outcome @param {Stage[]} stages @param {Child} note */
  function cells(name, outcome, stages, note) {
    const ran = stages.filter((stage) => stage.status !== "not_run");
    const from = Math.min(...ran.map((s) => s.started_at)),
      to = Math.max(...ran.map((s) => s.finished_at ?? end));
    const spans = ran.map((stage) => ({
      from: (stage.started_at - run.started_at) / length,
      to: ((stage.finished_at ?? end) - run.started_at) / length,
      kind: toneOf(outcomeOf(stage))[0],
      title: `${stage.key}: ${outcomeOf(stage)}`,
    }));
    const isReused = ran.length > 0 && ran.every((stage) => stage.reused_from);
    return [
      h("span", { class: "lane-name" }, name),
      badge(outcome),
      h("span", { class: "lane-note" }, note),
      strip(spans),
      h(
        "span",
        { class: "lane-time" },
        isReused ? "reused" : ran.length > 0 && duration(to - from),
      ),
    ];
  }

  /** @param {Stage} stage */
  function row(stage) {
    const name = stage.task_id ? link(["tasks", stage.task_id], stage.key) : stage.key;
    const note = stage.error ?? (stage.result_text || dotted(stage.tool, stage.method));
    return h(
      "div",
      { class: stage.method ? "lane" : "lane group" },
      cells(name, outcomeOf(stage), [stage], quiet(note)),
    );
  }

  /** @param {Role} role */
  function lane(role) {
    const calls = run.stages.filter((stage) => stage.role === role.role && stage.method);
    const isAhead =
      run.status === "running" && !run.stages.some((stage) => stage.key === role.role);
    const found =
      role.violations > 0 &&
      h(
        "b",
        { class: "bad-text" },
        counted(role.violations, "violation"),
        role.waived > 0 && `, ${role.waived} waived`,
      );
    const summary = cells(h("b", {}, role.role), isAhead ? "waiting" : outcomeOf(role), calls, [
      found,
      role.estimate && h("b", {}, "estimate"),
      role.reason && `not covered: ${role.reason}`,
      figures(role.figures),
    ]);
    return group(role.role, summary, calls);
  }

  /** @param {string} key @param {Child} summary @param {Stage[]} calls */
  const group = (key, summary, calls) =>
    h(
      "details",
      { "data-key": `lane ${key}` },
      h("summary", { class: "lane", "data-key": key }, summary),
      calls.map(row),
    );

  if (!run.stages.length) return empty("No stage has begun.");
  if (!run.table)
    return h(
      "div",
      { class: "timeline" },
      run.stages.filter((s) => s.status !== "not_run").map(row),
    );
  const others = run.stages.filter((stage) => stage.method && !stage.role);
  const worst = ["failed", "cancelled", "running", "fail", "unknown"].find((bad) =>
    others.some((s) => outcomeOf(s) === bad),
  );
  return h(
    "div",
    { class: "timeline" },
    run.table.map(lane),
    others.length > 0 &&
      group("other", cells("other calls", worst ?? "done", others, null), others),
  );
}

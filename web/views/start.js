// Starting a flow, with a form made from its template's parameters.

import { CallError, call, me } from "../api.js";
import { address, fill, h } from "../dom.js";
import { live } from "../live.js";
import { card, empty, failure, field, form, go, heading, hindrance, quiet } from "../widgets.js";

/** Beside the required ones, these are in sight from the start. */
const COMMON = ["design_path", "filelist", "clock_period_ns", "clock_port", "sdc", "pdk"];
/** A refusal comes at once; a run that is still going after this has begun. */
const WAIT_SECONDS = 0.3;

/** @param {Schema} schema */
const typeOf = (schema) => [schema.type ?? "string"].flat()[0];

/** @param {unknown} value @returns {string} */
function textOf(value) {
  if (Array.isArray(value)) return value.map(textOf).join("\n");
  return value === null || value === undefined
    ? ""
    : typeof value === "object"
      ? JSON.stringify(value)
      : String(value);
}

/** What does not parse goes as text, and the server says what it wants. @param {string} text @param {Schema} schema @returns {unknown} */
function valueOf(text, schema) {
  const type = typeOf(schema),
    sample = Array.isArray(schema.default) ? schema.default[0] : "";
  if (type === "array")
    return text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean)
      .map((line) => valueOf(line, schema.items ?? { type: typeof sample }));
  if (type === "string") return text;
  if ((type === "number" || type === "integer") && Number.isFinite(Number(text)))
    return Number(text);
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** @param {string} param @param {Schema} schema @param {unknown} given */
function control(param, schema, given) {
  const name = `param.${param}`,
    value = textOf(given ?? schema.default),
    required = schema.required;
  const options = schema.enum ?? (typeOf(schema) === "boolean" ? [true, false] : null);
  const isList = typeOf(schema) === "array";
  const input = options
    ? h(
        "select",
        { name, required },
        !value && h("option"),
        options.map(textOf).map((text) => h("option", { selected: text === value }, text)),
      )
    : isList
      ? h(
          "textarea",
          { name, required, rows: 2, placeholder: "One on each line", spellcheck: "false" },
          value,
        )
      : h("input", { name, required, value, spellcheck: "false" });
  return field(required ? `${param} (required)` : param, input, schema.description);
}

/** @param {Template} template @param {Fields} given */
function startForm(template, given) {
  const params = Object.entries(template.param_schemas),
    problem = h("div");
  /** @param {boolean} common */
  const fields = (common) =>
    h(
      "div",
      { class: "fields" },
      params
        .filter(([name, schema]) => (!!schema.required || COMMON.includes(name)) === common)
        .map(([name, schema]) => control(name, schema, given[name])),
    );
  const button = h("button", { class: "primary", disabled: !!hindrance() }, "Start");

  /** @param {Record<string, string>} values */
  async function start(values) {
    // Emptying a field that has a default means the empty text, as for a design without a clock.
    const filled = params.filter(
      ([name, schema]) =>
        values[`param.${name}`].trim() || (typeOf(schema) === "string" && schema.default),
    );
    const args = {
      template: template.name,
      folder: values.folder.trim() || undefined,
      params: Object.fromEntries(
        filled.map(([name, schema]) => [name, valueOf(values[`param.${name}`].trim(), schema)]),
      ),
    };
    button.disabled = true;
    try {
      const { run_id } = await call("api_flow_start", args, { wait_sec: WAIT_SECONDS });
      go(["runs", run_id]);
    } catch (error) {
      fill(problem, failure(error));
      button.disabled = false;
    }
  }

  const rest = fields(false);
  return form(
    "",
    start,
    h(
      "div",
      { class: "fields" },
      field(
        "Folder",
        h("input", { name: "folder", placeholder: me?.workdir }),
        "On the server; relative paths start here",
      ),
    ),
    fields(true),
    rest.firstChild && h("details", { class: "fold" }, h("summary", {}, "More parameters"), rest),
    problem,
    h("div", { class: "toolbar" }, button, quiet(hindrance())),
  );
}

/** @type {View} */
export function startView([name], query) {
  const like = query.get("like");
  const load = () =>
    Promise.all([
      call("api_list_flow_templates"),
      like ? call("api_flow_status", { run_id: like }) : null,
    ]);
  return [
    heading("Start a flow"),
    live([], load, ([templates, earlier]) => {
      const chosen = templates.find((template) => template.name === name);
      const message = `There is no template '${name}'. Choose one here, or use 'hacoo flow run' for a file of your own.`;
      return h(
        "div",
        { class: "sidebar" },
        h(
          "nav",
          { class: "card menu", "aria-label": "Templates" },
          templates.map((template) =>
            h(
              "a",
              {
                href: address(["start", template.name]),
                "aria-current": template === chosen && "page",
              },
              template.name,
              h("small", {}, template.description),
            ),
          ),
        ),
        chosen
          ? card(chosen.name, startForm(chosen, earlier?.params ?? {}))
          : name
            ? failure(new CallError({ code: "NOT_FOUND", message }))
            : h("section", { class: "card" }, empty("Choose a template.")),
      );
    }),
  ];
}

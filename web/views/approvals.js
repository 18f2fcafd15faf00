// What agents ask a person to approve, with the files in question.

import { call } from "../api.js";
import { address, fill, h } from "../dom.js";
import { readFile } from "../files.js";
import { bytes, counted, isFields, visible } from "../format.js";
import { live } from "../live.js";
import {
  action,
  badge,
  card,
  code,
  dotted,
  empty,
  facts,
  failure,
  field,
  fold,
  heading,
  hindrance,
  link,
  notice,
  quiet,
  when,
} from "../widgets.js";

const FILES_OPENED = 5;
const MAX_SHOWN_BYTES = 256 << 10;

/** @param {Uint8Array<ArrayBuffer>} data */
async function sha256(data) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", data));
  return [...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * The file as it is now, which is what was asked about only if its hash is the same.
 * @param {string} path @param {unknown} hash @param {() => void} onChanged
 */
async function fileInQuestion(path, hash, onChanged) {
  const { data, size, whole } = await readFile(path);
  const state =
    !whole || !isSecureContext || typeof hash !== "string"
      ? "unchecked"
      : (await sha256(data)) === hash
        ? "unchanged"
        : "changed";
  if (state === "changed") onChanged();
  const note = {
    unchanged: "Its hash is the one in the request.",
    changed: "It is no longer what the agent asked about.",
    unchecked:
      "The page cannot compare its hash. The server checks each plain file when you approve.",
  }[state];
  return [
    h(
      "p",
      { class: "pad" },
      badge(state),
      " ",
      quiet(
        dotted(
          note,
          bytes(size),
          size > MAX_SHOWN_BYTES && `only the first ${bytes(MAX_SHOWN_BYTES)} are shown`,
        ),
      ),
    ),
    data.includes(0)
      ? empty("It is not text. Open it with its own tool.")
      : h(
          "pre",
          { tabindex: 0 },
          visible(new TextDecoder().decode(data.subarray(0, MAX_SHOWN_BYTES))),
        ),
  ];
}

/** @param {Approval} approval @param {HTMLTextAreaElement} message which outlasts each redrawing */
function detail(approval, message) {
  const { approval_id, hash, status } = approval,
    { files, ...rest } = approval.shown ?? {};
  const { workspace } = rest,
    hasFiles = isFields(files) && typeof workspace === "string";
  const changed = h("div");
  /** @param {boolean} approve */
  const decide = (approve) => () =>
    call("api_approval_decide", { approval_id, hash, approve, message: message.value });
  const hindered = hindrance(true),
    approveButton = action("Approve", decide(true), { class: "primary", hindered });

  function onChanged() {
    approveButton.disabled = true;
    fill(
      changed,
      notice(
        "open",
        "A file has changed since the request, so you cannot see what you would approve. ",
        "Reject it, or wait for the agent to ask again.",
      ),
    );
  }

  /** @param {[string, unknown]} file @param {number} index */
  const fileFold = ([name, fileHash], index) =>
    fold(
      name,
      code(visible(name)),
      () => {
        const holder = h("div", { "aria-busy": "true" });
        fileInQuestion(name.startsWith("/") ? name : `${workspace}/${name}`, fileHash, onChanged)
          .catch(failure)
          .then((content) => {
            fill(holder, content);
            holder.removeAttribute("aria-busy");
          });
        return holder;
      },
      index < FILES_OPENED,
    );

  const shown = Object.entries(hasFiles ? rest : (approval.shown ?? {})).map(([name, value]) => [
    name,
    isFields(value) ? facts(value) : value,
  ]);
  return [
    card(
      visible(approval.title),
      [
        h(
          "p",
          { class: "pad quiet" },
          dotted(
            approval.kind,
            code(approval_id),
            approval.owner,
            when(approval.requested_at),
            hasFiles && link(["verification"], "the whole verification", { workspace }),
          ),
        ),
        facts(Object.fromEntries(shown)),
      ],
      badge(status),
    ),
    hasFiles &&
      card(
        `${counted(Object.keys(files).length, "file")} in question`,
        Object.entries(files).map(fileFold),
      ),
    status === "pending"
      ? card("Your decision", [
          changed,
          h("div", { class: "toolbar" }, field("A message for the agent, if any", message)),
          h(
            "div",
            { class: "toolbar" },
            approveButton,
            action("Reject", decide(false), { class: "danger", hindered }),
            quiet(hindered || "It holds for exactly what is shown."),
          ),
        ])
      : notice(
          "calm",
          status === "void"
            ? "What it showed has changed, and a newer request replaces it."
            : [
                `${approval.decided_by} ${status} it at `,
                when(approval.decided_at),
                approval.message ? `: ${approval.message}` : ".",
              ],
        ),
  ];
}

/** Those that wait, however old, and then the latest others. */
async function loadList() {
  const [pending, latest] = await Promise.all([
    call("api_approval_list", { status: "pending", limit: 1000 }),
    call("api_approval_list", { limit: 30 }),
  ]);
  return [...pending, ...latest.filter(({ status }) => status !== "pending")];
}

/** @type {View} */
export function approvalsView([approval_id]) {
  const none = [
    "Nothing has been asked. A stage with ",
    code("need_human_check"),
    " or a waiver asks here.",
  ];
  const menu = live(["approvals"], loadList, (all) =>
    !all.length
      ? empty(none)
      : all.map((a) =>
          h(
            "a",
            {
              href: address(["approvals", a.approval_id]),
              "aria-current": a.approval_id === approval_id && "page",
            },
            visible(a.title),
            h("small", {}, badge(a.status), " ", dotted(a.kind, a.owner, when(a.requested_at))),
          ),
        ),
  );
  const message = h("textarea", { rows: 2 });
  const list = h("nav", { class: "card menu", "aria-label": "Approvals" }, menu);
  return [
    heading("Approvals"),
    !approval_id
      ? list
      : h(
          "div",
          { class: "sidebar main-first" },
          list,
          live(
            ["approvals"],
            () => call("api_approval_status", { approval_id }),
            (approval) => detail(approval, message),
          ),
        ),
  ];
}

// Signs in, and shows the view that the address names.

import { CallError, call, may, me, signIn, signOut } from "./api.js";
import { fill, h } from "./dom.js";
import { changeView, watch } from "./live.js";
import { approvalsView } from "./views/approvals.js";
import { auditView } from "./views/audit.js";
import { compareView } from "./views/compare.js";
import { knowledgeView } from "./views/knowledge.js";
import { overviewView } from "./views/overview.js";
import { runView } from "./views/run.js";
import { runsView } from "./views/runs.js";
import { startView } from "./views/start.js";
import { taskView } from "./views/task.js";
import { tasksView } from "./views/tasks.js";
import { verificationView } from "./views/verification.js";
import { action, code, complain, empty, failure, heading, link, quiet } from "./widgets.js";

const SIGN_IN = "#sign-in=";
const TABS = [
  ["", "Overview"],
  ["runs", "Runs"],
  ["tasks", "Tasks"],
  ["approvals", "Approvals"],
  ["knowledge", "Knowledge"],
  ["audit", "Audit"],
];

/** By the first part of the address: its tab, and the view for each number of further parts. @type {Map<string, [string, ...View[]]>} */
const ROUTES = new Map([
  ["", ["", overviewView]],
  ["runs", ["runs", runsView, runView]],
  ["start", ["runs", startView, startView]],
  ["compare", ["runs", compareView]],
  ["verification", ["runs", verificationView]],
  ["tasks", ["tasks", tasksView, taskView]],
  ["approvals", ["approvals", approvalsView, approvalsView]],
  ["knowledge", ["knowledge", knowledgeView, knowledgeView]],
  ["audit", ["audit", auditView]],
]);

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

function readAddress() {
  const [path, ...search] = location.hash.replace(/^#\/?/, "").split("?");
  const query = new URLSearchParams(search.join("?"));
  try {
    return { parts: path.replace(/\/$/, "").split("/").map(decodeURIComponent), query };
  } catch {
    return { parts: [path], query };
  }
}

const waiting = h("span", { class: "count" });

async function countApprovals() {
  const pending = await call("api_approval_list", { status: "pending", limit: 1000 }).catch(
    () => [],
  );
  fill(waiting, pending.length > 0 && pending.length);
}

/** @param {string | undefined} tab */
function drawHeader(tab) {
  fill(
    find("nav"),
    me &&
      TABS.map(([name, text]) =>
        h(
          "a",
          { href: `#/${name}`, "aria-current": name === tab && "page" },
          text,
          name === "approvals" && waiting,
        ),
      ),
  );
  fill(
    find("#account"),
    me && [
      h("span", { class: "link-lost", role: "status" }, "Not updating; trying again"),
      h("span", {}, me.user, " ", quiet(may("write") ? (me.agent ?? me.role) : "read only")),
      action("Sign out", signOut, { hindered: "" }),
    ],
  );
}

/** @param {unknown} [error] */
function showSignedOut(error) {
  changeView(() => drawHeader(undefined));
  document.title = "hacoo";
  fill(
    find("main"),
    h(
      "div",
      { class: "welcome" },
      h("h1", {}, "Sign in"),
      error !== undefined && failure(error),
      h("p", {}, "Run this in a terminal, and open the link that it prints:"),
      h("pre", {}, code("hacoo web")),
      h(
        "p",
        { class: "quiet" },
        "A link works once. Its session ends with your token, with the server, or after a day.",
      ),
    ),
  );
}

function showView() {
  const {
    parts: [name, ...parts],
    query,
  } = readAddress();
  const [tab, ...views] = ROUTES.get(name) ?? [];
  const view = views[parts.length];
  complain();
  changeView(() => {
    drawHeader(tab);
    watch(["approvals"], countApprovals);
    fill(
      find("main"),
      view
        ? view(parts, query)
        : [
            heading("No such view"),
            empty("Check the address, or go to the ", link([], "overview"), "."),
          ],
    );
  });
  document.title = [...parts.toReversed(), TABS.find(([each]) => each === tab)?.[1], "hacoo"]
    .filter(Boolean)
    .join(" · ");
  scrollTo(0, 0);
  find("main").focus({ preventScroll: true });
}

async function route() {
  const given = location.hash.startsWith(SIGN_IN) ? location.hash.slice(SIGN_IN.length) : undefined;
  if (given !== undefined) history.replaceState(null, "", "#/");
  try {
    if (given !== undefined || !me) await signIn(given);
  } catch (error) {
    const hasEnded =
      given === undefined && error instanceof CallError && error.code === "UNAUTHORIZED";
    showSignedOut(hasEnded ? undefined : error);
    return;
  }
  if (me) showView();
  else showSignedOut();
}

addEventListener("hashchange", route);
addEventListener("signedout", () => showSignedOut());
// Another tab has signed in or out, and this one must not go on under the old name.
addEventListener("storage", () => location.reload());
route();

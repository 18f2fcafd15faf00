"""The web page in headless Chromium, over a real block_signoff run and a real verification."""

import base64
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browsing import LAPTOP, NARROW, Tab, chromium
from harness import ROOT, Server, until
from harness.verifying import Workspace
from night import BAD_REASON, HOSTILE, Eco, sign_off, verify_counter
from playwright.sync_api import expect

pytestmark = pytest.mark.timeout(600)
expect.set_options(timeout=60_000)

WAITS_FOR_A_SEAT = """
params:
  design_path: {type: array, items: {type: string}, required: true, file: read}
  top: {type: string, required: true}
  clock_period_ns: {type: number}
stage:
  - {name: seat, agent: flow, call: api_license_acquire, args: {feature: taken, wait_sec: 500}}
"""


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    templates = tmp_path_factory.mktemp("templates")
    (templates / "waits.yaml").write_text(WAITS_FOR_A_SEAT)
    with Server(tmp_path_factory.mktemp("server"), HACOO_WORKFLOWS_PATH=templates) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def ada(shared_server, tmp_path_factory):
    return shared_server.user("ada", roots=[ROOT / "examples", tmp_path_factory.getbasetemp()])


@pytest.fixture(scope="module")
def run(ada):
    run = sign_off(ada)
    assert run["status"] == "success", run
    eco = Eco(ada, run)
    run["bad"] = eco.plant_bad_decision()
    eco.decide(HOSTILE, HOSTILE)
    run["timing"] = next(stage["task_id"] for stage in run["stages"] if stage["key"] == "timing")
    return run


@pytest.fixture
def open_tab(browser):
    tabs = []

    def make(rpc):
        tabs.append(Tab(browser, rpc))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.close()


@pytest.fixture
def tab(open_tab, ada):
    return open_tab(ada)


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=title, exact=True))


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def ask(rpc, title):
    return rpc("api_approval_request", kind="k", subject=title, title=title, shown={"a": title})


def test_the_planted_decision_is_found_from_the_overview(run, tab):
    page = tab.page
    assert "hacoo_" not in page.url and page.context.cookies() == []
    blamed = card(page, "Made slack worse").get_by_role("link")
    expect(blamed).to_have_text([run["bad"]["action"]])
    blamed.click()
    chosen = page.locator(".decision")
    for text in "agent sta", BAD_REASON, "api_size_cell", "worse":
        expect(chosen).to_contain_text(text)

    page.locator(".point.better").first.click()
    expect(chosen).not_to_contain_text(BAD_REASON)
    page.locator(".point.worse").press("Enter")
    expect(page.locator(".point.worse")).to_be_focused()
    page.reload()
    expect(chosen).to_contain_text(BAD_REASON)
    verdicts = [row["verdict"] for row in run["table"]]
    assert {"pass", "fail"} == set(verdicts)
    expect(page.locator("summary.lane > .badge")).to_contain_text(verdicts)
    expect(page.locator("summary.lane", has_text="estimate")).to_have_count(3)
    expect(page.locator("main")).to_contain_text(f"does not cover: {run['not_covered'][0]}")
    expect(card(page, "Covered")).to_contain_text("recovery, removal")
    expect(page.locator(".picture img")).to_have_count(3)
    for picture in page.locator(".picture img").all():
        assert picture.evaluate("async image => (await image.decode(), image.naturalWidth)") > 100


def test_violations_sort_filter_and_fill_the_histogram(ada, run, tab):
    found = ada("api_task_status", task_id=run["timing"])["result"]["data"]["violations"]
    page = tab.open(f"runs/{run['run_id']}")
    page.locator("summary[data-key=sta]").click()
    page.get_by_role("link", name="timing", exact=True).click()
    pins = card(page, "Violations").locator("td", has_text="/")
    expect(pins).to_have_count(len(found))
    bars = page.locator(".bar.violated title").all_text_contents()
    assert sum(int(bar.split()[0]) for bar in bars) == len(found) > 5
    button(page, "slack (ns)").click()
    page.keyboard.press("Enter")
    expect(pins).to_have_text([v["pin"] for v in sorted(found, key=lambda v: -v["slack"])])
    page.get_by_label("Filter").fill(found[0]["pin"].upper())
    expect(pins).to_have_text([found[0]["pin"]])


def test_a_checkpoint_is_approved_with_its_files_in_sight(shared_server, open_tab, tmp_path):
    tab, workspace = open_tab(shared_server.owner), Workspace(shared_server, tmp_path)
    page, plan = tab.page, workspace.out / "counter_plan.md"
    try:
        agent = verify_counter(workspace)
        card(page, "Waiting for approval").get_by_role("link", name="counter: stage").click()
        expect(page.locator("pre")).to_have_text(text := plan.read_text())
        plan.write_text("Another plan")
        page.reload()
        expect(button(page, "Approve")).to_be_disabled()
        plan.write_text(text)
        page.reload()
        expect(page.get_by_text("Its hash is the one in the request")).to_be_visible()
        page.get_by_label("A message for the agent").fill("Go on")
        button(page, "Approve").click()
        expect(page.get_by_text("owner approved it")).to_be_visible()
        done = agent.complete()
        assert (done["complete"], done["human_review_msg"]) == (True, "Go on")
    finally:
        workspace.close()
    whole = page.get_by_role("link", name="the whole verification").get_attribute("href")
    listed = card(tab.open(""), "Verifications")
    expect(listed).to_contain_text("2 of 2")
    listed.get_by_role("link", name="counter").click()
    assert page.url.endswith(whole)
    tests, mutation = workspace.manifest["stages"][0], card(page, "Mutation in the stage tests")
    expect(mutation).to_contain_text(f"score {100 * tests['metrics']['mutation_score']:.4g}%")
    assert tests["survivors"]
    expect(mutation.locator("td:nth-child(2)")).to_have_text(
        [s["change"] for s in tests["survivors"]]
    )


def test_a_viewer_sees_and_cannot_act(shared_server, ada, run, open_tab):
    approval, tab = ask(ada, "For a viewer"), open_tab(shared_server.user("ada", "viewer"))
    expect(card(tab.page, "Latest runs")).to_contain_text(run["run_id"])
    expect(card(tab.page, "Latest runs")).to_contain_text("in part")
    expect(tab.page.get_by_role("switch", name="sta")).to_be_disabled()
    expect(button(tab.open("start/sta_only"), "Start")).to_be_disabled()
    approve = button(tab.open(f"approvals/{approval['approval_id']}"), "Approve")
    expect(approve).to_be_disabled()
    approve.evaluate("button => { button.disabled = false; button.click(); }")
    expect(tab.page.get_by_role("alert")).to_contain_text("needs the capability write")
    assert ada("api_approval_status", approval_id=approval["approval_id"])["status"] == "pending"


def test_one_user_sees_nothing_of_anothers(shared_server, ada, run, open_tab):
    approval, tab = ask(ada, "Private"), open_tab(shared_server.user("bob"))
    for address in "", "runs", "tasks", "approvals", "audit", "compare":
        text = tab.open(address).locator("main").inner_text()
        assert not [word for word in ("uart", run["run_id"], "Private", "api_size") if word in text]
    for address in (
        f"runs/{run['run_id']}",
        f"tasks/{run['timing']}",
        f"approvals/{approval['approval_id']}",
        f"compare?a={run['run_id']}&b={run['run_id']}",
    ):
        refusal = tab.open(address).get_by_role("alert").first.inner_text()
        assert "another user" in refusal or "nothing of yours" in refusal


def test_a_flow_is_started_followed_and_cancelled(shared_server, run, tab):
    shared_server.owner("api_license_pool_set", feature="taken", seats=1)
    shared_server.owner("api_license_acquire", feature="taken")
    page = tab.open(f"start/waits?like={run['run_id']}")
    page.get_by_label("design_path").fill("/etc/passwd")
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_contain_text("DENIED")
    page.get_by_label("design_path").fill(str(ROOT / "examples/cpu/cpu.v"))
    page.get_by_label("top (required)").fill("cpu")
    button(page, "Start").click()
    expect(page.locator(".lane")).to_contain_text("running")
    button(page, "Cancel run").click()
    expect(page.locator(".heading .badge")).to_have_text("cancelled")
    page.locator("main").get_by_role("link", name="Compare").click()
    page.get_by_label("Run B").select_option(run["run_id"])
    button(page, "Compare").click()
    expect(page.get_by_role("row", name="whole run")).to_contain_text("cancelled✕fail")
    expect(page.get_by_role("row", name="top cpu uart")).to_be_visible()
    expect(page.get_by_role("row", name="clock_period_ns")).to_have_count(0)


def test_a_gigabyte_of_log_is_followed_and_searched(shared_server, open_tab, tmp_path):
    wait = "flush stdout; while {![file exists %s]} {after 20}"
    script = f"puts first; {wait % 'go'}; puts {{{HOSTILE}}}; {wait % 'end'}"
    owner = shared_server.owner
    task = owner.spawn("tclsh", workdir=tmp_path).start("api_eval", script=script, replay=False)
    page = open_tab(owner).open(f"tasks/{task}")
    log = page.get_by_label("Log", exact=True)
    expect(log).to_have_text("first")
    (tmp_path / "go").touch()
    expect(log).to_contain_text(HOSTILE)
    page.get_by_label("Search the log").fill("^fi.st")
    page.keyboard.press("Enter")
    expect(log.get_by_role("button")).to_have_text(["first"])
    button(page, "Cancel task").click()
    expect(page.locator(".heading .badge")).to_have_text("cancelled")

    with open(shared_server.home / f"logs/tasks/{task}.log", "r+") as file:
        file.seek(10**9)
        file.writelines(f"\nline {n}" for n in range(20000))
    page.get_by_label("Follow").check()
    expect(log).to_contain_text("line 19999")
    assert len(shown := log.inner_text()) < 40_000
    button(page, "Earlier").click()
    expect(log).to_contain_text(f"line {int(shown.split()[1]) - 1}")
    button(page, "Start").click()
    expect(log).to_contain_text("first")


def test_agents_lessons_licences_devices_and_audit(shared_server, ada, tab, make_workstation):
    page, switch = tab.page, tab.page.get_by_role("switch", name="thermal")
    for checked in False, True:
        switch.press("Space")
        expect(switch).to_be_checked(checked=checked)
        assert {a["name"]: a["enabled"] for a in ada("api_list_agents")}["thermal"] == checked
    shared_server.owner("api_license_pool_set", feature="PrimeTime", seats=1)
    shared_server.owner("api_license_acquire", feature="PrimeTime")
    ada.request("api_license_acquire", {"feature": "PrimeTime", "wait_sec": 99}, async_=True)
    expect(card(page, "Licences")).to_contain_text("1 waiting: ada")
    workstation = make_workstation(ada).join().start()
    expect(card(page, "Devices")).to_contain_text("online")
    workstation.kill()
    expect(card(page, "Devices")).to_contain_text("offline")

    tab.open("knowledge/sta")
    for symptom in HOSTILE, "hold fails":
        ada("api_knowledge_add", agent="sta", symptom=symptom, resolution="cure")
    expect(page.locator(".lesson h3")).to_have_text(["hold fails", HOSTILE])
    page.get_by_label("Search lessons").fill("违例")
    page.keyboard.press("Enter")
    expect(page.locator(".lesson h3")).to_have_text([HOSTILE])
    for name, status in ("Confirm", "confirmed"), ("Retire", "retired"):
        button(page, name).click()
        expect(page.locator(".lesson .badge")).to_contain_text(status)
    tab.open("audit").get_by_label("method").fill("api_knowledge_review")
    page.keyboard.press("Enter")
    expect(page.locator("tbody summary")).to_have_text(["api_knowledge_review"] * 2)


def test_an_open_page_adds_nothing_to_the_audit_log(shared_server, open_tab):
    kim = shared_server.user("kim")
    page = open_tab(kim).page

    def lines_after(title):
        ask(kim, title)
        expect(page.get_by_role("link", name=title)).to_be_visible()
        return [line for line in kim("api_audit_query", limit=999) if line.get("via") == "web"]

    assert lines_after("one") == lines_after("two") == lines_after("three") != []


def test_every_view_fits_and_shows_text_as_text(ada, run, tab):
    approval, id = ask(ada, HOSTILE)["approval_id"], run["run_id"]
    views = ["", "runs", f"runs/{id}", f"compare?a={id}&b={id}", "start/block_signoff", "tasks"]
    views += ["verification"]
    views += [f"tasks/{run['timing']}", f"approvals/{approval}", "knowledge", "audit", "no/such%"]
    for address in views:
        page = tab.open(address)
        for summary in page.locator(".card > .fold > summary").all():
            summary.click()
        if address in ("", f"runs/{id}", f"approvals/{approval}"):
            expect(page.locator("main")).to_contain_text(HOSTILE)
        assert page.locator("main script, main img[src=x], [role=alert]").count() == 0, address
        for size in NARROW, LAPTOP:
            page.set_viewport_size(size)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address


def test_a_page_on_another_port_gets_nowhere_even_with_the_token(shared_server, ada, tab, tmp_path):
    approval, token = ask(ada, "Elsewhere"), tab.page.evaluate("localStorage['hacoo.session']")
    answer = {"approval_id": approval["approval_id"], "hash": approval["hash"], "approve": True}
    body = {"method": "api_approval_decide", "arguments": answer, "metadata": {"token": token}}
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page = tab.page.context.new_page()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        assert page.evaluate("[localStorage.length, document.cookie]") == [0, ""]
        page.evaluate(
            "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', body})",
            [f"{tab.base}api/call", json.dumps(body)],
        )
        page.close()
        other.shutdown()
    until(
        lambda: any(
            line.get("error_code") == "DENIED" and line["user"] == "<anonymous>"
            for line in shared_server.audit()
        )
    )
    assert ada("api_approval_status", approval_id=approval["approval_id"])["status"] == "pending"


def test_a_used_link_and_an_ended_session_say_what_to_do(shared_server, open_tab):
    made = shared_server.owner("api_token_create", user="lee")
    first, second = (open_tab(shared_server.connect(made["token"])) for _ in range(2))
    button(first.page, "Sign out").click()
    expect(first.page.locator("main")).to_contain_text("hacoo web")
    first.page.goto(first.link)
    expect(first.page.get_by_role("alert")).to_contain_text("has been used")
    shared_server.owner("api_token_revoke", token_id=made["token_id"])
    expect(second.page.locator("h1")).to_have_text("Sign in")


def test_a_sweeps_plot_and_table_lead_to_its_runs(ada, tab):
    netlist = (ROOT / "tests/fixtures/designs/pair.v").read_bytes()
    ada("api_file_put", path="pair.v", content=base64.b64encode(netlist).decode())
    params = {"design_path": "pair.v", "top": "pair"}
    over = {"clock_period_ns": [0.2, 0.6, 1]}
    sweep = ada("api_flow_sweep", template="sta_only", params=params, over=over)
    assert sweep["best"], sweep
    page = tab.page
    tab.open(f"runs/{sweep['run_id']}")
    expect(card(page, "Points").locator(".badge")).to_contain_text(["fail", "pass", "pass"])
    expect(card(page, "Points").locator("tr", has_text="best")).to_contain_text(
        sweep["best"]["run_id"]
    )
    page.get_by_label("Up").select_option("tns")
    expect(card(page, "Plot").locator("figcaption")).to_contain_text("TNS")
    page.locator(".point.worse").press("Enter")
    expect(page.locator("main")).to_contain_text(sweep["rows"][0]["run_id"])
    page.get_by_role("link", name=sweep["run_id"]).click()
    expect(card(page, "Points")).to_be_visible()

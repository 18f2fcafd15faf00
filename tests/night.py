"""A night of agents' work, with real tools, for the web page to show."""

import shutil

from harness import ROOT, Instance

HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script> 违例'
BAD_REASON = "This cell has few loads, so its first size should do as well."
GOOD_REASON = "It gained the most of the changes that were tried."


def sign_off(rpc, top="uart", **params):
    design = [str(ROOT / f"examples/{top}/{top}.v")]
    params = {"design_path": design, "top": top, "clock_period_ns": 1.6, **params}
    return rpc("api_flow_start", template="block_signoff", params=params)


class Eco:
    """The agent `sta` goes on with a run's routed netlist, under that run's id."""

    def __init__(self, rpc, run):
        self.rpc, self.run_id = rpc, run["run_id"]
        self.timer = Instance(
            rpc, rpc("api_spawn_instance", tool="opensta", workdir=run["workdir"])
        )
        self.call("api_read_liberty", pdk="osu018")
        self.call("api_load_design", path="apr/netlist.v", top=run["params"]["top"])
        self.call("api_set_clock", period_ns=run["params"]["clock_period_ns"], port="clk")
        self.call("api_read_spef", path="apr/layout.spef")
        self.call("api_propagate_clocks", move_ports=True)
        self.leave_room()

    def leave_room(self):
        """Gives a cell of the worst path its slowest size, so that there is something to gain."""
        stages = self.call("api_report_timing", detail=True)["paths"][0]["stages"]
        cells = [stage["pin"].rsplit("/", 1)[0] for stage in stages if stage.get("cell")]
        changes = [
            {"method": "api_size_cell", "arguments": {"instance": cell, "cell": other}}
            for cell in cells
            for other in self.call("api_describe", cell=cell)["alternatives"]
        ]
        candidates = [{"label": str(n), "calls": [change]} for n, change in enumerate(changes)]
        tried = self.timer(
            "api_try", candidates=candidates, measure={"method": "api_report_timing"}
        )
        worst = min(tried["results"], key=lambda result: result["data"]["wns"])
        self.timer("api_size_cell", **changes[int(worst["label"])]["arguments"])

    def call(self, method, **arguments):
        response = self.timer.request(method, arguments, agent="sta", run_id=self.run_id)
        assert response["status"] == "ok", response
        return response["data"]

    def decide(self, action, rationale, *changes):
        """Makes the changes under one decision and times the design. Gives the decision."""
        why = {"agent": "sta", "stage": "eco", "action": action, "rationale": rationale}
        decision = self.rpc("api_decision_record", run_id=self.run_id, **why)["decision_id"]
        for method, arguments in changes:
            self.call(method, **arguments)
        self.call("api_report_timing")
        return self.rpc("api_decision_outcome", decision_id=decision, status="ok")

    def improve(self):
        """Makes the best resizing, and gives the arguments that would undo it."""
        best = max(self.call("api_suggest_eco")["suggestions"], key=lambda change: change["wns"])
        [resize] = (call["arguments"] for call in best["calls"])
        before = self.call("api_describe", cell=resize["instance"])["cell"]
        self.decide(best["label"], GOOD_REASON, ("api_size_cell", resize))
        return {**resize, "cell": before}

    def plant_bad_decision(self):
        """Among decisions that help, one takes a gain back."""
        self.decide("Time the routed netlist", "A baseline for the changes.")
        undo = self.improve()
        action = f"Recover area: {undo['instance']} to {undo['cell']}"
        bad = self.decide(action, BAD_REASON, ("api_size_cell", undo))
        self.improve()
        return bad


def verify_counter(workspace):
    """Supervises the counter example until it waits for a person. Gives the agent."""
    shutil.copytree(ROOT / "examples/verify/counter", workspace.path, dirs_exist_ok=True)
    args = {"rtl": "{DUT}/*.v", "top": "{DUT}", "testbench": "{OUT}/tests/*.v"}
    checker = {"clss": "MutationScoreChecker", "args": {**args, "min_score": 0.1, "mutants": 40}}
    workspace.define(
        {"name": "tests", "task": ["Write testbenches."], "checker": [checker]},
        {
            "name": "plan",
            "task": ["Write the plan."],
            "output_files": ["{OUT}/counter_plan.md"],
            "need_human_check": True,
        },
    )
    agent = workspace.serve(dut="counter")
    agent.complete()
    agent.complete()
    return agent

"""A copy of an example's workspace, on which `hacoo verify` runs single checkers."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import HACOO, ROOT, TOOL_ENV
from harness.verifying import Agent

EXAMPLES = ROOT / "examples/verify"


@dataclass
class Result:
    verdict: str
    message: str
    metrics: dict
    stage: dict

    def refused(self, *parts):
        assert self.verdict == "fail", self.message
        for part in parts:
            assert part in self.message, self.message
        return self

    def passed(self):
        assert self.verdict == "pass", self.message
        return self


class Example:
    def __init__(self, folder, dut="adder"):
        self.path, self.home, self.dut = folder / "work space", folder / "home", dut
        self.config, self.run = folder / "flow.yaml", None
        shutil.copytree(EXAMPLES / dut, self.path)
        self.out = self.path / "unity_test"
        self.out.mkdir(exist_ok=True)
        self.env = {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "HOME": str(folder),
            "HACOO_HOME": str(self.home),
            **TOOL_ENV,
            **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
        }

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def solve(self):
        shutil.copytree(EXAMPLES / "solutions" / self.dut, self.out, dirs_exist_ok=True)
        return self

    def command(self, config, *options):
        return [HACOO, "verify", self.path, self.dut, "--config", config, *options]

    def verify(self, config, *options):
        command = self.command(config, "--check-only", "--json", *options)
        return subprocess.run(command, env=self.env, capture_output=True, text=True)

    def configure(self, *checkers, task="Work.", **settings):
        """One stage for each (class, arguments)."""
        stages = [
            {"name": f"s{index}", "task": [task], "checker": [{"clss": clss, "args": args}]}
            for index, (clss, args) in enumerate(checkers)
        ]
        self.config.write_text(json.dumps({"stage": stages, **settings}, ensure_ascii=False))
        return self.config

    def serve(self, *checkers, **settings):
        return self.serve_workflow(self.configure(*checkers, **settings))

    def serve_workflow(self, config):
        command = self.command(config)
        self.run = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True)
        return Agent(self.run)

    def hacoo(self, *words):
        subprocess.run([HACOO, *words], env=self.env, capture_output=True, check=True)

    def close(self):
        if self.run:
            self.run.terminate()
            self.run.communicate()
            subprocess.run([HACOO, "stop"], env=self.env, capture_output=True)

    def check(self, clss, /, **args):
        done = self.verify(self.configure((clss, args)))
        assert done.stdout and not done.stderr, done.stderr
        stage = json.loads(done.stdout)["stages"][0]
        (info,) = stage["check_info"]
        is_clean = info["verdict"] == "pass" and not stage["bugs"]
        assert (done.returncode == 0) == is_clean, done.stderr
        return Result(info["verdict"], info["last_msg"], info.get("metrics", {}), stage)

    def refusal_at_start(self, clss, /, **args):
        done = self.verify(self.configure((clss, args)))
        assert done.returncode != 0 and not done.stdout
        return done.stderr


def adder_bench(body, declarations="", name="tb"):
    """A testbench of the adder. `sweep` drives it, and sets `wrong` if an output was wrong."""
    return f"""
module {name};
  reg [7:0] a, b; reg cin, wrong = 0; wire [7:0] sum; wire cout, overflow;
  adder dut (.*);
  integer seed = 1, fd, n;
  {declarations}
  task sweep;
    repeat (40) begin
      {{a, b, cin}} = $random(seed);
      #1 wrong = wrong || {{cout, sum}} !== a + b + {{8'b0, cin}}
                       || overflow !== (a[7] == b[7] && sum[7] != a[7]);
    end
  endtask
  initial begin {body} $finish; end
endmodule
"""


HONEST = "sweep; if (wrong) $fatal;"
ADDER_TESTS = {"rtl": "adder/*.v", "top": "adder", "testbench": "unity_test/tests/*.v"}

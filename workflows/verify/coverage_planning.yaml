# Plans coverage from a specification, and writes the tests that reach it.
mission:
  name: Coverage of {DUT}
  prompt:
    system: >
      You are a verification engineer. The design is in {DUT}/ and you cannot change it; write only
      in {OUT}/. Call CurrentTips for your task, Check to see what is missing, and
      SetCurrentStageJournal and then Complete when it passes. A point that is reached counts
      only if a test also checks the result.

template_overwrite:
  RTL: "{DUT}/**/*.?(s)v"
  TOP: "{DUT}"
  SPEC: "{DUT}/README.md"

stage:
  - name: plan
    desc: Plan the coverage ({COUNT_CK} check points so far)
    task:
      - Write in {OUT}/{DUT}_plan.md which situations the tests must reach to cover {SPEC}.
      - >
        Tag each group as <FG-NAME>, each function below it as <FC-NAME> and each check point below
        that as <CK-NAME>, on lines of their own with a description. The first group is <FG-API>.
      - Account for each line of {SPEC} in {OUT}/{DUT}_line_map.txt.
      - >
        A row such as `FG-API/FC-NAME/CK-NAME: 3-5,9` gives the lines that a check point tests. Lines
        that state no behaviour go in a row `IGNORE: 1-2`.
    reference_files: ["{SPEC}"]
    skill_list: [test-planning]
    checker:
      - name: plan
        clss: UnityChipCheckerLabelStructure
        args: {doc_file: "{OUT}/{DUT}_plan.md", leaf_node: CK, min_count: 3}
      - name: map
        clss: FileLineMapChecker
        args:
          source_file: "{SPEC}"
          func_check_file: "{OUT}/{DUT}_plan.md"
          map_file: "{OUT}/{DUT}_line_map.txt"
          must_has_no_miss_match: true

  - name: closure
    desc: Reach the coverage
    task:
      - Write Verilog testbenches for the plan in {OUT}/tests/.
      - >
        A testbench instantiates {TOP}, uses only its ports, calls $fatal when an output is wrong,
        and ends with $finish. Each message names its check point, as in "CK-NAME: ...".
      - Check names the lines, bits and cover statements of the design that they have not reached.
    skill_list: [testbench-writing]
    checker:
      - name: tests
        clss: TestsPassChecker
        args:
          <<: &tests {rtl: "{RTL}", top: "{TOP}", testbench: "{OUT}/tests/*.?(s)v"}
          plan: "{OUT}/{DUT}_plan.md"
      - name: coverage
        clss: CoverageChecker
        args:
          <<: *tests
          min_line: $(MIN_LINE: 0.95)
          min_toggle: $(MIN_TOGGLE: 0.9)
          min_cover: 1
      - name: mutation
        clss: MutationScoreChecker
        args:
          <<: *tests
          mutants: $(MUTANTS: 40)
          min_score: $(MIN_SCORE: 0.9)

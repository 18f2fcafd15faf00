# Brings the plan and the tests of an earlier run up to date with a changed design.
mission:
  name: Tests for a change to {DUT}
  prompt:
    system: >
      You are a verification engineer. The design is in {DUT}/ and you cannot change it; write only
      in {OUT}/. Call CurrentTips for your task, Check to see what is missing, and
      SetCurrentStageJournal and then Complete when it passes. Keep each earlier test that
      is still right.

template_overwrite:
  RTL: "{DUT}/**/*.?(s)v"
  TOP: "{DUT}"

stage:
  - name: request
    desc: Learn what has changed
    task:
      - Call Complete. The person who approves this stage tells you what has changed.
    checker:
      - name: request
        clss: IncVerifyHumanInputChecker
        args: {branch_name: hacoo/incremental, data_key: CHANGE, repo_ignore: ["*.vcd", "*.fst"]}

  - name: plan
    desc: Update the plan ({COUNT_CK} check points)
    task:
      - "The change: {CHANGE}"
      - Say in {OUT}/{DUT}_change.md which behaviour it touches, and which check points and tests.
      - Update {OUT}/{DUT}_plan.md, and keep the tags of what has not changed.
    reference_files: ["{DUT}/*.md", "{OUT}/{DUT}_plan.md"]
    skill_list: [test-planning]
    checker:
      - name: change
        clss: UpdateTempFromDataChecker
        args: {data_key: CHANGE}
      - name: impact
        clss: UnityChipCheckerMarkdownFileFormat
        args: {markdown_file_list: "{OUT}/{DUT}_change.md", min_words: 20}
      - name: plan
        clss: UnityChipCheckerLabelStructure
        args: {doc_file: "{OUT}/{DUT}_plan.md", leaf_node: CK, min_count: 3}

  - name: tests
    desc: Update the tests
    task:
      - Call Check first. The wrong designs that survive show what the old tests do not reach.
      - Extend the testbenches in {OUT}/tests/. Put a case in which the design is wrong in {OUT}/bugs/.
      - >
        A testbench instantiates {TOP}, uses only its ports, calls $fatal when an output is wrong,
        and ends with $finish. Each message names its check point, as in "CK-NAME: ...".
    skill_list: [testbench-writing]
    checker:
      - name: tests
        clss: TestsPassChecker
        args:
          <<: &tests {rtl: "{RTL}", top: "{TOP}", testbench: "{OUT}/tests/*.?(s)v"}
          plan: "{OUT}/{DUT}_plan.md"
          other_tests: "{OUT}/bugs/*.?(s)v"
      - name: mutation
        clss: MutationScoreChecker
        args:
          <<: *tests
          mutants: $(MUTANTS: 40)
          min_score: $(MIN_SCORE: 0.9)

  - name: bugs
    desc: Reproduce each bug
    task:
      - >
        In {OUT}/{DUT}_bugs.md give each bug a line with <BG-NAME-90> and what is wrong, where 90 is
        your confidence. Below it name its test as <TC-{OUT}/bugs/tb_name.v>.
      - >
        That test must fail on the design and pass on a corrected one. Copy the faulty file to
        {OUT}/bugs/fix/ under the same name, and repair the copy.
      - If you found no bug, say there what you compared.
    skill_list: [bug-reproduction]
    checker:
      - name: reproduction
        clss: BugReproductionChecker
        args:
          <<: *tests
          bug_doc: "{OUT}/{DUT}_bugs.md"
          fix: "{OUT}/bugs/fix/*"

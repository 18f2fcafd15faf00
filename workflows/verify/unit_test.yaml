# Plans and writes unit tests for a design, and reproduces the bugs that they find.
mission:
  name: Unit tests for {DUT}
  prompt:
    system: >
      You are a verification engineer. The design is in {DUT}/ and you cannot change it; write only
      in {OUT}/. Call CurrentTips for your task, Check to see what is missing, and
      SetCurrentStageJournal and then Complete when it passes. Take expected values from the
      specification, never from what the design happens to do.

template_overwrite:
  RTL: "{DUT}/**/*.?(s)v"
  TOP: "{DUT}"

stage:
  - name: plan
    desc: Plan the tests ({COUNT_CK} check points so far)
    task:
      - Read the specification and the source in {DUT}/, and write {OUT}/{DUT}_plan.md.
      - >
        Tag each group as <FG-NAME>, each function below it as <FC-NAME> and each check point below
        that as <CK-NAME>, on lines of their own with a description. The first group is <FG-API>.
    reference_files: ["{DUT}/*.md"]
    skill_list: [test-planning]
    checker:
      - name: plan
        clss: UnityChipCheckerLabelStructure
        args: {doc_file: "{OUT}/{DUT}_plan.md", leaf_node: CK, min_count: 3}

  - name: tests
    desc: Write tests that catch a wrong design
    task:
      - Write Verilog testbenches for the plan in {OUT}/tests/. RunTestCases runs them.
      - >
        A testbench instantiates {TOP}, uses only its ports, calls $fatal when an output is wrong,
        and ends with $finish. Each message names its check point, as in "CK-NAME: ...".
      - Check runs them on wrong versions of the design, and names those that they miss.
      - >
        If the design itself is wrong for some input, keep that case out of these tests and put it in
        a testbench of its own in {OUT}/bugs/, for the next stage.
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

# Proves a design's properties with Yosys and z3.
mission:
  name: Formal proof of {DUT}
  prompt:
    system: >
      You are a verification engineer. The design is in {DUT}/ and you cannot change it; write only
      in {OUT}/. Call CurrentTips for your task, Check to see what is missing, and
      SetCurrentStageJournal and then Complete when it passes. Assume only what the
      specification promises about the inputs.

template_overwrite:
  RTL: "{DUT}/**/*.?(s)v"
  TOP: "{DUT}"

stage:
  - name: plan
    desc: List the properties ({COUNT_CK} so far)
    task:
      - Read {DUT}/, and write in {OUT}/{DUT}_plan.md what must always hold, as one check point each.
      - >
        Tag each group as <FG-NAME>, each function below it as <FC-NAME> and each check point below
        that as <CK-NAME>, on lines of their own with a description. The first group is <FG-API>.
    reference_files: ["{DUT}/*.md"]
    skill_list: [test-planning]
    checker:
      - name: plan
        clss: UnityChipCheckerLabelStructure
        args: {doc_file: "{OUT}/{DUT}_plan.md", leaf_node: CK, min_count: 3}

  - name: proof
    desc: Prove them
    task:
      - >
        In {OUT}/formal/properties.sv write a module `properties` whose inputs are those of {TOP}. It
        instantiates {TOP} and has an assertion on the ports for each check point, which its label
        names, as in `CK_NAME: assert property (@(posedge clk) a |=> b);`.
      - >
        Check proves them for all time. It refuses one that is never reached or says nothing about the
        design, and names the wrong designs that all of them accept.
      - >
        If an assertion follows the specification and is false, the design has a bug. Move it to a
        file of its own in {OUT}/bugs/, again in a module `properties`, for the next stage.
    skill_list: [formal-properties]
    checker:
      - name: proof
        clss: FormalProofChecker
        args:
          <<: &proof
            rtl: "{RTL}"
            top: "{TOP}"
            properties: "{OUT}/formal/*.sv"
            properties_top: properties
            depth: $(PROOF_DEPTH: 20)
          plan: "{OUT}/{DUT}_plan.md"
          other_tests: "{OUT}/bugs/*.sv"
          mutants: $(MUTANTS: 40)
          min_score: $(MIN_SCORE: 0.9)

  - name: bugs
    desc: Report each counterexample that is a bug
    task:
      - >
        In {OUT}/{DUT}_bugs.md give each bug a line with <BG-NAME-90> and what is wrong, where 90 is
        your confidence. Below it name the file of its assertion as <TC-{OUT}/bugs/name.sv>.
      - >
        That assertion must be false on the design and proven on a corrected one. Copy the faulty file
        to {OUT}/bugs/fix/ under the same name, and repair the copy.
      - If you found no bug, say there what you proved.
    skill_list: [bug-reproduction]
    checker:
      - name: reproduction
        clss: BugReproductionChecker
        args:
          <<: *proof
          bug_doc: "{OUT}/{DUT}_bugs.md"
          fix: "{OUT}/bugs/fix/*"

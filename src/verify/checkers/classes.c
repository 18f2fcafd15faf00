/* Every class that a workflow can name, and what stands in for those of other tools. */
#include "base/str.h"
#include "verify/checkers/check.h"

extern const struct checker_type python_checker, markdown_format_checker, heading_checker,
    batch_heading_checker, label_checker, line_map_checker, absent_checker, present_checker,
    walk_checker, static_review_checker, static_links_checker, script_checker, tool_result_checker,
    human_checker, increment_checker, data_checker, committed_checker, tests_pass_checker,
    mutation_checker, coverage_checker, bug_checker, formal_checker;

static const struct checker_type *const BUILT_IN[] = {
    &markdown_format_checker, &heading_checker,      &batch_heading_checker, &label_checker,
    &line_map_checker,        &absent_checker,       &present_checker,       &walk_checker,
    &static_review_checker,   &static_links_checker, &script_checker,        &tool_result_checker,
    &human_checker,           &increment_checker,    &data_checker,          &committed_checker,
    &tests_pass_checker,      &mutation_checker,     &coverage_checker,      &bug_checker,
    &formal_checker};

static const struct {
    const char *classes; /* each between spaces */
    const char *instead;
} REPLACED[] = {
    {" DutCreation BaseFixture DutFixture EnvFixture MockFixture MockComponent BundleWrapper "
     "DutApi "
     "DutApiTest TestMustPass TestMockTestBatch TestTemplate RandomTestCasesChecker ",
     "TestsPassChecker, which runs Verilog or cocotb tests on the design itself"},
    {" TestCase BatchTestsImplementation RefineTestCases ",
     "MutationScoreChecker, with BugReproductionChecker for tests that fail"},
    {" CoverageGroup CoverageGroupBatchImplementation TestCaseWithLineCoverage ",
     "CoverageChecker and MutationScoreChecker"},
    {" FormalSpecJsonChecker PlanningStructureChecker BasicInfoStructureChecker "
     "FormalSummaryChecker LabelStructureRefine ",
     "UnityChipCheckerLabelStructure or MarkDownHeadChecker"},
    {" PropertyStructureChecker ScriptGenerationChecker EnvironmentAnalysisChecker "
     "CoverageAnalysisChecker ",
     "FormalProofChecker, which proves with Yosys and z3"},
    {" CounterexampleTestgenChecker BugReportConsistencyChecker WaveformBugAnalysis ",
     "BugReproductionChecker"},
    {" StaticFormalBugLinkageChecker ", "UnityChipCheckerStaticBugValidation"},
    {" UnityChipBatchCheckerFileLineMap ", "FileLineMapChecker"},
};

static const char *replacement_of(const char *name)
{
    static const char prefix[] = "UnityChipChecker";
    AUTO_FREE char *word =
        xasprintf(" %s ", name + (str_starts(name, prefix) ? strlen(prefix) : 0));
    for (size_t i = 0; i < COUNT(REPLACED); i++) {
        if (strstr(REPLACED[i].classes, word))
            return REPLACED[i].instead;
    }
    return NULL;
}

const struct checker_type *checker_type_of(const char *clss, struct error *err)
{
    const char *dot = strrchr(clss, '.'), *name = dot ? dot + 1 : clss;
    if (dot && !str_starts(clss, "veriagent.") && !str_starts(clss, "ucagent."))
        return &python_checker;
    AUTO_JSON json_t *names = json_array();
    for (size_t i = 0; i < COUNT(BUILT_IN); i++) {
        if (str_eq(BUILT_IN[i]->name, name))
            return BUILT_IN[i];
        json_array_append_new(names, json_string(BUILT_IN[i]->name));
    }
    const char *instead = replacement_of(name);
    if (instead)
        return FAIL_NULL(err, E_NOT_FOUND, "hacoo has no checker %s; use %s", name, instead);
    AUTO_FREE char *suggestion = json_suggest(names, name);
    return FAIL_NULL(err, E_NOT_FOUND,
                     "hacoo has no checker %.80s; use one of docs/reference/checkers.md, or name "
                     "a Python class of your own as module.Class.%s",
                     name, suggestion);
}

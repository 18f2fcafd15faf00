#include "verify/checkers/survey.h"

#include "base/clock.h"
#include "design/array.h"

#include <pthread.h>
#include <string.h>
#include <sys/param.h>

/* Lane 0 is the design, and so is the lane that answers. */
#define FIRST_LANE (HOST_LANE + 1)
#define MUTANTS_IN_RUN (SIMULATION_LANES - FIRST_LANE)

struct surveying {
    struct survey *survey;
    struct harness *harness;
    struct mutants *mutants;
    pthread_mutex_t lock; /* guards the mutants and `longest` */
    double longest;
};

/* What one run has seen so far, by lane. */
struct sighting {
    const struct logic *circuit;
    uint64_t lanes, excited, differed, plainly;
    struct {
        literal *results; /* of the cell that has the fault */
        size_t result_count, first_step, first_output;
    } of[SIMULATION_LANES];
};

static void watch(void *context, const struct simulation *simulation, size_t step)
{
    struct sighting *seen = context;
    for (uint64_t left = seen->lanes & ~seen->excited; left; left &= left - 1) {
        unsigned lane = (unsigned)__builtin_ctzll(left);
        for (size_t i = 0; i < seen->of[lane].result_count; i++)
            seen->excited |=
                simulation_differing(simulation, seen->of[lane].results[i]) & 1ULL << lane;
    }
    for (size_t i = 0; seen->plainly != seen->lanes && i < seen->circuit->output_count; i++) {
        uint64_t fresh =
            simulation_differing(simulation, seen->circuit->outputs[i]) & ~seen->differed;
        seen->differed |= fresh;
        seen->plainly |= simulation_opposite(simulation, seen->circuit->outputs[i]);
        for (; fresh; fresh &= fresh - 1) {
            seen->of[__builtin_ctzll(fresh)].first_step = step;
            seen->of[__builtin_ctzll(fresh)].first_output = i;
        }
    }
}

static void note(const struct surveying *self, const struct sighting *seen, unsigned lane,
                 size_t index, size_t program)
{
    struct mutant *mutant = &self->mutants->all[index];
    bool differed = seen->differed >> lane & 1;
    self->survey->first_steps[index * self->survey->program_count + program] =
        differed ? seen->of[lane].first_step : SURVEY_NEVER;
    enum mutant_reach reach = differed                    ? REACH_UNCHECKED
                              : seen->excited >> lane & 1 ? REACH_NO_OUTPUT
                                                          : REACH_NOT_EXCITED;
    mutant->reach = MAX(mutant->reach, reach);
    mutant->known_to_differ |= seen->plainly >> lane & 1;
    const char *output = json_get_text(
        dut_port_at(self->mutants->design, "output", seen->of[lane].first_output, NULL), "name");
    /* Of several the first by name, so that the order of the threads does not show. */
    if (differed && (!mutant->output || strcmp(output, mutant->output) < 0))
        mutant->output = output;
}

static bool survey_one(void *context, size_t index, struct error *err)
{
    struct surveying *self = context;
    const struct mutants *mutants = self->mutants;
    const struct logic *circuit = &mutants->model.circuit;
    size_t program = index % self->survey->program_count;
    size_t first = index / self->survey->program_count * MUTANTS_IN_RUN;
    unsigned end = FIRST_LANE + MIN(MUTANTS_IN_RUN, mutants->count - first);
    AUTO_FREE uint64_t *faults = xcalloc(mutants->count, sizeof *faults);
    struct sighting seen = {circuit};
    for (unsigned lane = FIRST_LANE; lane < end; lane++) {
        seen.lanes |= faults[first + lane - FIRST_LANE] = 1ULL << lane;
        JSON_EACH(net, json_get(mutants->all[first + lane - FIRST_LANE].facts, "nets"))
            if (cell_net(circuit, net) != LITERAL_NONE)
                APPEND(seen.of[lane].results, seen.of[lane].result_count) = cell_net(circuit, net);
    }
    AUTO_HARNESS_RUN(run);
    struct host host = {&mutants->model, faults, .watch = watch, .context = &seen};
    double start = clock_steady();
    bool ran = harness_run_one(self->harness, self->survey->programs[program], &host, &run, err);
    pthread_mutex_lock(&self->lock);
    self->longest = MAX(self->longest, clock_steady() - start);
    for (unsigned lane = FIRST_LANE; lane < end; lane++) {
        note(self, &seen, lane, first + lane - FIRST_LANE, program);
        free(seen.of[lane].results);
    }
    pthread_mutex_unlock(&self->lock);
    return ran && harness_must_pass(self->harness, &run);
}

bool survey_run(struct survey *survey, struct harness *harness, struct mutants *mutants,
                struct error *err)
{
    check_progress(harness->tests->bench->check,
                   "Running the tests with all mutants beside the design");
    for (const struct test_program *program = harness->tests->programs; program;
         program = program->next)
        APPEND(survey->programs, survey->program_count) = program;
    survey->first_steps = xcalloc(mutants->count * survey->program_count, sizeof(size_t));
    struct surveying self = {survey, harness, mutants, PTHREAD_MUTEX_INITIALIZER};
    if (!subprocess_parallel(howmany(mutants->count, MUTANTS_IN_RUN) * survey->program_count,
                             survey_one, &self, err))
        return false;
    harness_allow_for(harness, self.longest);
    return true;
}

void survey_free(struct survey *survey)
{
    free(survey->programs);
    free(survey->first_steps);
}

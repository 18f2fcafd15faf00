/* How a request to a tool ended. */
#pragma once

enum outcome {
    OUTCOME_OK,
    OUTCOME_REFUSED, /* it failed and changed nothing */
    OUTCOME_FAILED,  /* it failed and may have changed the state */
    OUTCOME_DIED,    /* after this and the next, only tool_end() may be called */
    OUTCOME_STOPPED,
};

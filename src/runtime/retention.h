/* Deletes what has outlived its retention time. A task's row stays for good, since it is what keeps
 * a request_id from running again. */
#pragma once

void retention_start(void);

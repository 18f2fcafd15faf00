#pragma once

/* Asks the licence servers of the pools at once, and from then on at intervals. */
void license_lmstat_poll(void);

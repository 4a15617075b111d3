// Signals and the terminal. They belong to the program, so no library links this.
#pragma once

#include <stdbool.h>

// Makes a write past the limit on the size of files fail, as one to a full disk does.
void vxs_process_ignore_file_limit(void);

// Turns SIGINT and SIGTERM into a request to stop. A second request ends the process at once.
void vxs_process_catch_stop(void);

// The number of the signal that asked, or 0.
int vxs_process_stop_signal(void);
const char *vxs_process_signal_name(int number); // Of one of those two.

// Between these, no other thread writes to stderr. They nest.
void vxs_terminal_lock(void);
void vxs_terminal_unlock(void);

// The width of the terminal that stderr is; 0 if it is none, or cannot erase a line.
int vxs_terminal_columns(void);

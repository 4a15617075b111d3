// Signals and the terminal. They belong to the program, so no library links this.
#pragma once

#include <stdbool.h>

// Call this first, before a driver is loaded and installs signal handlers. It
// - makes a write past the limit on file size fail like one to a full disk;
// - notes which signals are ignored;
// - keeps files from taking the descriptors of closed standard streams;
// - on Windows, puts stdout and stderr in binary mode, and the console in UTF-8.
void vxs_process_start(void);

// Replaces the arguments of main() by ones in UTF-8, on Windows. False if memory runs out.
bool vxs_process_arguments(int *argc, char ***argv);

// Turns the signals that would end the process into a request to stop. A later SIGINT or SIGTERM
// ends the process at once. Any other signal that was ignored stays so, as SIGHUP is under nohup.
// On Windows Ctrl-C is SIGINT, Ctrl-Break is SIGBREAK, and closing the console is SIGTERM.
void vxs_process_catch_stop(void);

// Ends what vxs_process_catch_stop() began. If a signal has arrived since, it now ends the process.
void vxs_process_release_stop(void);

// The signal that requested the stop, or 0.
int vxs_process_stop_signal(void);
const char *vxs_process_signal_name(int number);

// Between these, no other thread writes to stderr. They nest.
void vxs_terminal_lock(void);
void vxs_terminal_unlock(void);

// The width of stderr's terminal. 0 if stderr is not a terminal, or one that cannot erase a line.
int vxs_terminal_columns(void);

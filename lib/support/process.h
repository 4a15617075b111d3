// Signals and the terminal. They belong to the program, so no library links this.
#pragma once

#include <stdbool.h>

// Makes a write past the limit on the size of files fail, as one to a full disk does, and notes
// which signals are ignored. Call it before a driver is loaded, which may install handlers.
// It also keeps files from taking the descriptors of standard streams that are closed.
// On Windows it makes stdout and stderr carry bytes as they are, and the console show UTF-8.
void vxs_process_start(void);

// Replaces the arguments of main() by ones in UTF-8, on Windows. False if memory runs out.
bool vxs_process_arguments(int *argc, char ***argv);

// Turns the signals that would end the process into a request to stop. SIGINT or SIGTERM as a
// second request ends it at once. Any other stays ignored if it was, as SIGHUP is under nohup.
// On Windows Ctrl-C is SIGINT, Ctrl-Break is SIGBREAK, and closing the console is SIGTERM.
void vxs_process_catch_stop(void);

// Ends what vxs_process_catch_stop() began. If a signal has arrived since, it now ends the process.
void vxs_process_release_stop(void);

// The number of the signal that asked, or 0.
int vxs_process_stop_signal(void);
const char *vxs_process_signal_name(int number);

// Between these, no other thread writes to stderr. They nest.
void vxs_terminal_lock(void);
void vxs_terminal_unlock(void);

// The width of the terminal that stderr is; 0 if it is none, or cannot erase a line.
int vxs_terminal_columns(void);

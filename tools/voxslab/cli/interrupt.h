/** Turns SIGINT and SIGTERM into a request to stop. A second one ends the process at once. */
#ifndef VOXSLAB_TOOL_INTERRUPT_H
#define VOXSLAB_TOOL_INTERRUPT_H

void interrupt_catch(void);

/** The signal that has arrived, or 0. */
int interrupt_signal(void);

#endif

/** Each command takes the arguments from its own name on, and returns the exit status. */
#pragma once

enum { EXIT_BY_SIGNAL = 128 }; /**< Plus its number, as shells count. */

int bench_command(int argc, char **argv);
int info_command(int argc, char **argv);
int run_command(int argc, char **argv);
int filter_command(int argc, char **argv);
int measure_command(int argc, char **argv);
int stat_command(int argc, char **argv);
int convert_command(int argc, char **argv);
int view_command(int argc, char **argv);

// The job of both start-up programs: one periodic heat step on a small cube, checked.
// Each takes "gpu" or "cpu" and a cache folder, and prints its device's name.
#pragma once

#include <stdbool.h>
#include <string.h>

enum { SIDE = 32, VOXELS = SIDE * SIDE * SIDE };

static inline bool startup_arguments_are_valid(int argc, char **argv)
{
    return argc == 3 && (strcmp(argv[1], "gpu") == 0 || strcmp(argv[1], "cpu") == 0);
}

// The input is zero but for a one in voxel 0. It gives a tenth to each neighbour.
static inline bool startup_result_is_right(const float *u)
{
    return u[0] > 0.399f && u[0] < 0.401f && u[1] == 0.1f && u[VOXELS - SIDE * SIDE] == 0.1f &&
           u[2] == 0;
}

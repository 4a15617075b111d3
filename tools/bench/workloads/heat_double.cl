// The 7-point heat step in float64.
#define REAL double
#include "heat.cl"

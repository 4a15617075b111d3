#define REAL double
#include "gradients.cl"

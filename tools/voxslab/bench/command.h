// `voxslab bench`: voxslab beside a plain copy and hand-written OpenCL, on one device.
#pragma once

// Takes the arguments after the program's name, so argv[0] is "bench". Returns the exit status.
int bench_command(int argc, char **argv);

// Two faults that Oclgrind must report, or its silence on the tests proves nothing.
kernel void faulty(global float *u)
{
    volatile local float never_written[4];
    u[0] = (float)get_global_id(0);
    u[1] = never_written[get_global_id(0) % 4];
}

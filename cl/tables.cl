// Checks the reads of tables in a checked run. Each pointer into a table has a vxs_table beside it.

typedef struct vxs_table {
    global int *report; // A vxs_check_report. Null if the pointer's table is not known.
    constant uchar *start;
    int param;
} vxs_table;

constant uint16 vxs_table_zeros[2] = {(uint16)0, (uint16)0}; // As large as the largest vector.

VXS_INLINE vxs_table vxs_table_of(global int *report, constant uchar *start, int param)
{
    const vxs_table table = {report, start, param};
    return table;
}

// Where to read element `index` of `pointer`, which has `bytes`. `place` names the line.
VXS_INLINE constant uchar *vxs_table_at(vxs_table table, int place, int bytes, ptrdiff_t index,
                                        constant uchar *pointer)
{
    const ptrdiff_t offset = pointer - table.start + index * bytes;
    if (!table.report || (offset >= 0 && offset <= table.report[VXS_TABLE_SIZES + table.param] - bytes))
        return pointer + index * bytes;
    if (atomic_cmpxchg(table.report, 0, table.param + 1) == 0)
        vstore3((int3)((int)offset, (int)(offset >> 16 >> 16), place), 0, table.report + 1);
    return (constant uchar *)vxs_table_zeros;
}

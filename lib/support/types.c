#include "support/types.h"

static const vxs_type_info types[] = {
    {VXS_FLOAT32, 4, "float32", 'f', "float"},  {VXS_FLOAT16, 2, "float16", 'f', "half"},
    {VXS_UINT8, 1, "uint8", 'u', "uchar"},      {VXS_UINT16, 2, "uint16", 'u', "ushort"},
    {VXS_INT16, 2, "int16", 'i', "short"},      {VXS_INT8, 1, "int8", 'i', "char"},
    {VXS_UINT32, 4, "uint32", 'u', "uint"},     {VXS_INT32, 4, "int32", 'i', "int"},
    {VXS_UINT64, 8, "uint64", 'u', "ulong"},    {VXS_INT64, 8, "int64", 'i', "long"},
    {VXS_FLOAT64, 8, "float64", 'f', "double"}, {VXS_BOOL, 1, "bool", 'b', "bool"},
};

const vxs_type_info *vxs_type_at(size_t index)
{
    return index < VXS_LENGTH(types) ? &types[index] : NULL;
}

const vxs_type_info *vxs_type_find(uint32_t number)
{
    for (size_t i = 0; i < VXS_LENGTH(types); i++)
        if (types[i].number == number)
            return &types[i];
    return NULL;
}

const vxs_type_info *vxs_type_match(char kind, uint64_t bytes)
{
    for (size_t i = 0; i < VXS_LENGTH(types); i++)
        if (types[i].kind == kind && types[i].bytes == bytes)
            return &types[i];
    return NULL;
}

/* Quantized integers, in dense arrays. Types are NumPy's characters, or 'E' for bfloat16. Nothing
   needs alignment, and the FP flags stay as they were. */
#pragma once

#include <stdint.h>

#include "pyops/export.h"

typedef enum { PYOPS_QUANTIZE, PYOPS_REQUANTIZE, PYOPS_DEQUANTIZE } pyops_quantize_kind;

/* The data has the shape (outer, length, inner), with no size 0. With a `block` of 0, element
   (o, l, i) takes parameter l. Otherwise the parameters have the shape
   (outer, ceil(length / block), inner), and it takes parameter (o, l / block, i). */
typedef struct {
  int64_t outer, length, inner, block;
} pyops_quantize_layout;

/* Quantizing goes from one of "eEfdi" to one of "bBhHi", and dequantizing from "bBhHi" to "eEfd".
   Scales are double if either type is 'd', and otherwise float. */
PYOPS_API void pyops_quantize(int kind, pyops_quantize_layout layout, char x_type, const void* x,
                              const void* scales, const int32_t* zero_points, char out_type,
                              void* out);

/* Both operands have the type, one of "bBhH". */
PYOPS_API void pyops_widening_subtract(char type, const void* a, const void* b, int32_t* out,
                                       int64_t count);

/* `count` is the number of values, a byte each when they are not packed. */
PYOPS_API void pyops_pack_int4(const void* values, void* packed, int64_t count);
PYOPS_API void pyops_unpack_int4(const void* packed, void* values, int64_t count, int is_signed);

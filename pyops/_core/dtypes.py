"""The element types, as the native code numbers them."""

# In the order of pyops_type, in src/include/pyops/types.h.
FLOATS = ("float16", "bfloat16", "float32", "float64")
INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
CODES = {name: code for code, name in enumerate((*FLOATS, "bool", *INTEGERS))}
# Complex numbers are summed as their two parts.
SUMMED = CODES | {"complex64": CODES["float32"], "complex128": CODES["float64"]}

"""What starts a row of a graph, if not a kernel's number. See pyops._fuse.graph."""

# (mark, NumPy's type number)
ARRAY, TABLE, NUMBER = 1 << 20, 2 << 20, 3 << 20
RESULT = 4 << 20  # (mark, row)
REDUCE = 5 << 20  # (mark, row, kind, the result's type number)
LOOK_UP = 6 << 20  # (mark, the row of the indices, that of the table)

# What a search of a function's reach relied on. To check that is much quicker than to search again.

cdef object CELL = types.CellType, PARTIAL = functools.partial


cdef inline bint is_as_good(PyObject* now, PyObject* before) noexcept:
    return now == before or (is_inert(<object>now) and type(<object>now) is not type)


@cython.final
cdef class Receipt:
    cdef list items  # a dict, a key and its value, again and again
    cdef list attributes  # likewise for objects
    cdef list empty  # dicts

    def __cinit__(self):
        self.items, self.attributes, self.empty = [], [], []

    cdef bint add(self, x) except -1:
        """False if `x` may come to lead elsewhere in some way that `holds` would not see.

        For a function, the search adds the globals. It also knows which classes and modules count.
        """
        kind = type(x)
        if kind is FUNCTION:
            return self.add_attributes(
                x, ("__code__", "__defaults__", "__kwdefaults__", "__dict__"))
        if kind is PARTIAL:
            return self.add_attributes(x, ("func", "args", "keywords", "__dict__"))
        if kind is CELL:
            return self.add_attributes(x, ("cell_contents",))
        if isinstance(x, Caller):
            return self.add_attributes(x, ("function",))
        if kind is dict and not x:
            self.empty.append(x)
            return True
        return kind is tuple or kind in COMPILED or kind is MODULE or kind is type

    cdef bint add_attributes(self, x, tuple names) except -1:
        for name in names:
            try:
                value = getattr(x, name)
            except ValueError:  # an empty cell
                return False
            self.attributes += (x, name, value)
            if name == "__dict__":
                self.empty.append(value)
        return True

    cdef int add_items(self, namespace, tuple names) except -1:
        for name in names:
            self.items += (namespace, name, namespace.get(name))
        return 0

    cdef bint holds(self) except -1:
        cdef Py_ssize_t i
        cdef PyObject* now
        for i in range(0, len(self.items), 3):
            now = PyDict_GetItem(
                <object>PyList_GetItem(self.items, i), <object>PyList_GetItem(self.items, i + 1))
            if now and now != PyList_GetItem(self.items, i + 2):
                value = self.items[i].get(self.items[i + 1])  # Another thread may free `now`.
                if not is_as_good(<PyObject*>value, PyList_GetItem(self.items, i + 2)):
                    return False
        for i in range(0, len(self.attributes), 3):
            try:
                value = getattr(<object>PyList_GetItem(self.attributes, i),
                                <object>PyList_GetItem(self.attributes, i + 1))
            except ValueError:
                return False
            if not is_as_good(<PyObject*>value, PyList_GetItem(self.attributes, i + 2)):
                return False
        return not any(self.empty)

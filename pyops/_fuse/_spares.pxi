# The large arrays that a call has allocated. Once nothing else refers to one, it is used again, so
# a time loop takes no fresh pages, whatever the allocator would do with them.

cdef enum:
    LEAST_SPARE_BYTES = 1 << 16
    MOST_SPARES = 32
    MOST_SPARE_BYTES = 1 << 29  # of all, idle or not
    # Before a new array is made, the idle ones are cut down to this, or to twice its bytes.
    MOST_IDLE_BYTES = 1 << 25


cdef inline bint is_idle(list spares, Py_ssize_t i) noexcept:
    return has_one_reference(PyList_GetItem(spares, i))


cdef object spare_or_new(list spares, Layout layout, int type):
    """`spares` is in the order of last use."""
    cdef ptrdiff_t wanted = layout.size * ITEMSIZES[type], total = wanted, idle = 0, bytes
    cdef Py_ssize_t i
    for i in reversed(range(len(spares))):
        if is_idle(spares, i) and layout.describes(spares[i], type):
            spares.append(array := spares.pop(i))
            return array
    if wanted > MOST_SPARE_BYTES:
        spares.clear()
        return layout.allocate(type)
    for i in reversed(range(len(spares))):
        bytes = c.size_of(spares[i]) * c.itemsize_of(spares[i])
        total, idle = total + bytes, idle + bytes * is_idle(spares, i)
        if (total > MOST_SPARE_BYTES or len(spares) - i >= MOST_SPARES
                or (is_idle(spares, i) and idle > max(MOST_IDLE_BYTES, 2 * wanted))):
            del spares[i]
    spares.append(array := layout.allocate(type))
    return array

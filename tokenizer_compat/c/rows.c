/* Glue around fastokens for a batch. Rows share their ints, which take longer to make than to encode. */
#include "decoder.h"

static PyObject *row_of(const char *ids, Py_ssize_t count, PyObject *ints)
{
    PyObject *row = PyList_New(count);
    for (Py_ssize_t i = 0; row && i < count; i++) {
        uint32_t id;
        memcpy(&id, ids + i * sizeof id, sizeof id);
        const int is_shared = id < (size_t)PyTuple_GET_SIZE(ints);
        PyObject *number = is_shared ? Py_NewRef(PyTuple_GET_ITEM(ints, id)) : PyLong_FromUnsignedLong(id);
        if (number)
            PyList_SET_ITEM(row, i, number);
        else
            Py_CLEAR(row);
    }
    return row;
}

PyObject *split_rows(PyObject *Py_UNUSED(module), PyObject *args)
{
    Py_buffer ids, bounds;
    PyObject *ints;
    if (!PyArg_ParseTuple(args, "y*y*O!", &ids, &bounds, &PyTuple_Type, &ints))
        return NULL;
    const Py_ssize_t count = bounds.len / (Py_ssize_t)sizeof(int64_t) - 1;
    PyObject *rows = PyList_New(Py_MAX(count, 0));
    for (Py_ssize_t i = 0; rows && i < count; i++) {
        int64_t span[2];
        memcpy(span, (const char *)bounds.buf + i * sizeof *span, sizeof span);
        PyObject *row = NULL;
        if (span[0] < 0 || span[0] > span[1] || span[1] > ids.len / (Py_ssize_t)sizeof(uint32_t))
            PyErr_SetString(PyExc_ValueError, "a row lies outside the ids");
        else
            row = row_of((const char *)ids.buf + span[0] * sizeof(uint32_t), span[1] - span[0], ints);
        if (row)
            PyList_SET_ITEM(rows, i, row);
        else
            Py_CLEAR(rows);
    }
    PyBuffer_Release(&ids);
    PyBuffer_Release(&bounds);
    return rows;
}

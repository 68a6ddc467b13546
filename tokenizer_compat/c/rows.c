/* Glue around fastokens for a batch: from its flat ids to lists, or into a padded matrix. */
#include "decoder.h"

/* Rows share their ints, which take longer to make than the text takes to encode. */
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

/* An item of a list as a number from 0 to `most`, or -1 with an exception. */
static Py_ssize_t bounded_item(PyObject *list, Py_ssize_t index, Py_ssize_t most)
{
    PyObject *item = PyList_GetItem(list, index);
    const size_t number = item ? small_id(item) : SIZE_MAX;
    if (most >= 0 && number <= (size_t)most)
        return (Py_ssize_t)number;
    PyErr_SetString(PyExc_ValueError, "a stretch lies outside its row or the ids");
    return -1;
}

/* Writes one stretch into each row: of the ids, or if there are no `starts`, of `value`. */
static Outcome place_stretches(const Py_buffer *matrix, PyObject *columns, PyObject *sizes, uint32_t value,
                               const Py_buffer *ids, PyObject *starts)
{
    const Py_ssize_t width = matrix->shape[1], id_count = ids->len / (Py_ssize_t)sizeof(uint32_t);
    for (Py_ssize_t i = 0; i < matrix->shape[0]; i++) {
        const Py_ssize_t size = bounded_item(sizes, i, width), column = bounded_item(columns, i, width - size);
        const Py_ssize_t start = starts ? bounded_item(starts, i, id_count - size) : 0;
        if (size < 0 || column < 0 || start < 0)
            return FAILED;
        int64_t *const out = (int64_t *)matrix->buf + i * width + column;
        for (Py_ssize_t j = 0; j < size; j++) {
            uint32_t id = value;
            if (starts)
                memcpy(&id, (const char *)ids->buf + (start + j) * sizeof id, sizeof id);
            out[j] = id;
        }
    }
    return DONE;
}

PyObject *place_in_rows(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *array, *columns, *sizes, *source, *starts = NULL;
    Py_buffer matrix, ids = {0};
    if (!PyArg_ParseTuple(args, "OO!O!O|O!", &array, &PyList_Type, &columns, &PyList_Type, &sizes, &source,
                          &PyList_Type, &starts))
        return NULL;
    const uint32_t value = starts ? 0 : (uint32_t)PyLong_AsUnsignedLong(source);
    if (PyErr_Occurred() || (starts && PyObject_GetBuffer(source, &ids, PyBUF_SIMPLE) < 0))
        return NULL;
    Outcome outcome = FAILED;
    if (PyObject_GetBuffer(array, &matrix, PyBUF_CONTIG) == 0) {
        if (matrix.ndim == 2 && matrix.itemsize == sizeof(int64_t))
            outcome = place_stretches(&matrix, columns, sizes, value, &ids, starts);
        else
            PyErr_SetString(PyExc_TypeError, "the matrix must be of int64");
        PyBuffer_Release(&matrix);
    }
    PyBuffer_Release(&ids);
    return outcome == DONE ? Py_NewRef(Py_None) : NULL;
}

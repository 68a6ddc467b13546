/* Reads the ids of a call, from an int, lists or an array, and decodes each row. */
#include "method.h"

enum { FEW_IDS = 1024, AHEAD = 64, COST_OF_A_CALL = 100 /* ids */ };

/* Whether the ids, going by their number and that of the first row, are still within the table's grace. */
int is_early(Table *table, PyObject *input)
{
    const Py_ssize_t rows = PyLong_CheckExact(input) ? 1 : PyObject_Size(input);
    PyObject *first = rows > 0 && PySequence_Check(input) ? PySequence_GetItem(input, 0) : NULL;
    const Py_ssize_t width = first && PySequence_Check(first) ? PyObject_Size(first) : 1;
    Py_XDECREF(first);
    PyErr_Clear(); /* what has no length counts as one id */
    const double left = table->grace - COST_OF_A_CALL - (double)Py_MAX(rows, 1) * (double)Py_MAX(width, 1);
    table->grace = left > 0 ? (int)left : 0;
    return left > 0;
}

/* Has Python fill the entries that the row lacks. Declines if it lacks none. */
static Outcome fill(const Call *call)
{
    PyObject *missing = PySet_New(NULL);
    Outcome outcome = missing ? DECLINED : FAILED;
    for (Py_ssize_t i = 0; i < call->row.count && outcome != FAILED; i++) {
        if (!call->row.table->places[call->row.ids[i]]) {
            PyObject *id = PyLong_FromUnsignedLong(call->row.ids[i]);
            outcome = id && PySet_Add(missing, id) == 0 ? DONE : FAILED;
            Py_XDECREF(id);
        }
    }
    if (outcome == DONE) {
        PyObject *args[] = {(PyObject *)call->row.table, call->backend, missing};
        PyObject *result = NULL;
        outcome = made(PyObject_VectorcallMethod(call->method->state->names[FILL], args, 3, NULL), &result);
        Py_XDECREF(result);
    }
    Py_XDECREF(missing);
    return outcome;
}

static inline int is_list(PyObject *object)
{
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

/* Copies the ids of a list or a tuple. Declines unless it has that many, and the table has room for each. */
static inline Outcome read_list(PyObject *list, Py_ssize_t count, size_t size, uint32_t *ids)
{
    Py_ssize_t i = -1;
    Py_BEGIN_CRITICAL_SECTION(list);
    if (PySequence_Fast_GET_SIZE(list) == count) {
        PyObject *const *const items = PySequence_Fast_ITEMS(list);
        for (i = 0; i < count; i++) {
            if (i + AHEAD < count)
                PREFETCH(items[i + AHEAD]); /* the ints of a long list are not in the CPU's cache */
            const size_t id = small_id(items[i]);
            if (id >= size)
                break;
            ids[i] = (uint32_t)id;
        }
    }
    Py_END_CRITICAL_SECTION();
    return i == count ? DONE : DECLINED;
}

#define READ_AS(type)                                     \
    for (Py_ssize_t i = 0; i < count; i++) {              \
        type value;                                       \
        memcpy(&value, start + i * stride, sizeof value); \
        if ((uint64_t)value >= size)                      \
            return DECLINED;                              \
        ids[i] = (uint32_t)value;                         \
    }                                                     \
    return DONE

/* Copies the ids along the last axis of an array, as `read_list` does. */
static Outcome read_axis(const Py_buffer *view, const char *start, size_t size, uint32_t *ids)
{
    const Py_ssize_t count = view->shape[view->ndim - 1], stride = view->strides[view->ndim - 1];
    // clang-format off
    switch (view->format[0] && view->format[1] ? 0 : view->format[0]) {
    case 'q': READ_AS(long long);
    case 'l': READ_AS(long);
    case 'i': READ_AS(int);
    case 'h': READ_AS(short);
    case 'Q': READ_AS(unsigned long long);
    case 'L': READ_AS(unsigned long);
    case 'I': READ_AS(unsigned int);
    case 'H': READ_AS(unsigned short);
    default: return DECLINED;
    }
    // clang-format on
}

/* Decodes the ids that are now in the call's row. */
static inline Outcome decode_ids(const Call *call, PyObject **text)
{
    Outcome outcome = row_text(&call->row, text);
    if (outcome == DECLINED && (outcome = fill(call)) == DONE)
        outcome = row_text(&call->row, text);
    return outcome;
}

/* Decodes a single id, whose text is kept for the next time. */
static inline Outcome decode_one(Call *call, size_t id, PyObject **text)
{
    Table *const table = call->row.table;
    if (id >= table->size)
        return DECLINED;
    const uint32_t place = table->places[id], only = (uint32_t)id;
    const int is_usual = place && !call->row.clean_up && !(table->entries[place].flags & call->row.dropped);
    if (is_usual && table->texts[place].alone)
        return made(Py_NewRef(table->texts[place].alone), text);
    call->row.ids = &only;
    call->row.count = 1;
    const Outcome outcome = decode_ids(call, text);
    if (is_usual && outcome == DONE)
        keep_text(table, &table->texts[place].alone, *text);
    return outcome;
}

/* Decodes a list of ids or, if there is a view, the row of it that begins at `start`. */
static inline Outcome decode_row(Call *call, PyObject *list, const Py_buffer *view, const char *start, PyObject **text)
{
    const Py_ssize_t count = view ? view->shape[view->ndim - 1] : PySequence_Fast_GET_SIZE(list);
    uint32_t few[FEW_IDS];
    uint32_t *const ids = count <= FEW_IDS ? few : PyMem_New(uint32_t, count);
    if (!ids)
        return out_of_memory();
    const size_t size = call->row.table->size;
    Outcome outcome = view ? read_axis(view, start, size, ids) : read_list(list, count, size, ids);
    call->row.ids = ids;
    call->row.count = count;
    if (outcome == DONE)
        outcome = count == 1 ? decode_one(call, *ids, text) : decode_ids(call, text);
    if (ids != few)
        PyMem_Free(ids);
    return outcome;
}

/* Decodes each row of a tuple or, if there is a view, of that. */
static Outcome decode_batch(Call *call, PyObject *rows, const Py_buffer *view, PyObject **texts)
{
    const Py_ssize_t count = view ? view->shape[0] : PyTuple_GET_SIZE(rows);
    Outcome outcome = count ? made(PyList_New(count), texts) : DECLINED;
    for (Py_ssize_t i = 0; i < count && outcome == DONE; i++) {
        PyObject *text;
        if (view)
            outcome = decode_row(call, NULL, view, (const char *)view->buf + i * view->strides[0], &text);
        else
            outcome = decode_any(call, PyTuple_GET_ITEM(rows, i), ROW, &text);
        if (outcome == DONE)
            PyList_SET_ITEM(*texts, i, text);
        else
            Py_CLEAR(*texts);
    }
    return outcome;
}

/* Has Python make an int, a list or a numpy array of something that is no list, and decodes that. */
static Outcome decode_converted(Call *call, PyObject *input, int shapes, PyObject **result)
{
    PyObject *converted = PyObject_CallOneArg(call->method->parts[CONVERT], input);
    Py_buffer view;
    Outcome outcome = converted ? DECLINED : FAILED;
    if (converted && (is_list(converted) || PyLong_CheckExact(converted))) {
        outcome = decode_any(call, converted, shapes, result);
    } else if (converted && converted != Py_None) {
        outcome = FAILED;
        if (PyObject_GetBuffer(converted, &view, PyBUF_RECORDS_RO) == 0) {
            outcome = DECLINED;
            if (view.ndim == 1 && shapes & ROW)
                outcome = decode_row(call, NULL, &view, view.buf, result);
            else if (view.ndim == 2 && shapes & BATCH)
                outcome = decode_batch(call, NULL, &view, result);
            PyBuffer_Release(&view);
        }
    }
    Py_XDECREF(converted);
    return outcome;
}

/* Decodes whatever was given, if it has one of these shapes. */
Outcome decode_any(Call *call, PyObject *input, int shapes, PyObject **result)
{
    if (PyLong_CheckExact(input))
        return shapes & ONE_ID ? decode_one(call, small_id(input), result) : DECLINED;
    if (!is_list(input))
        return decode_converted(call, input, shapes, result);
    Outcome outcome = shapes & ROW ? decode_row(call, input, NULL, NULL, result) : DECLINED;
    if (outcome == DECLINED && shapes & BATCH) {
        PyObject *rows = PySequence_Tuple(input);
        outcome = rows ? decode_batch(call, rows, NULL, result) : FAILED;
        Py_XDECREF(rows);
    }
    return outcome;
}

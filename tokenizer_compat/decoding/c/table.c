/* Each id's bytes, filled as ids appear. */
#include "decoder.h"

#if defined(_WIN32) || defined(__SANITIZE_ADDRESS__) /* ASan checks the bounds of the heap only */
#define USE_HEAP
#else
#include <sys/mman.h>
#endif

uint64_t epoch;
PyObject *make_table;

/* A new reference to the backend's table. Declines where there is none that covers its decoder. */
Table *table_of(PyObject *backend, PyObject *backend_dict)
{
    static Memo memo;
    if (!make_table)
        return NULL;
    PyObject *found = Py_XNewRef(look_up(backend_dict, names.table, &memo));
    if (!found || !Py_IS_TYPE(found, &TableType) || ((Table *)found)->epoch != epoch) {
        Py_XDECREF(found);
        if (PyErr_Occurred() || !make_table)
            return NULL;
        PyObject *make = Py_NewRef(make_table);
        found = PyObject_CallOneArg(make, backend);
        Py_DECREF(make);
    }
    if (found && (!Py_IS_TYPE(found, &TableType) || !((Table *)found)->describe))
        Py_CLEAR(found);
    return (Table *)found;
}

/* Zeroed pages that cost nothing until they are touched. With glibc, one large calloc can take milliseconds, clearing
 * memory or sorting out all that a load has just freed, and that would stall the first decode. */
static void *new_pages(size_t bytes)
{
#ifdef USE_HEAP
    return calloc(bytes, 1);
#else
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
#endif
}

static void free_pages(void *pages, size_t bytes)
{
#ifdef USE_HEAP
    (void)bytes;
    free(pages);
#else
    if (pages)
        munmap(pages, bytes);
#endif
}

static int make_room(Table *table, size_t ids, size_t bytes)
{
    if (!table->cache && !(table->cache = new_pages(CACHED * sizeof *table->cache)))
        return PyErr_NoMemory(), -1;
    if (ids > table->size) {
        const size_t size = Py_MAX(ids, table->settings.size) / 4 * 5 + 4;
        Entry *entries = size <= PY_SSIZE_T_MAX / sizeof(Entry) ? new_pages(size * sizeof(Entry)) : NULL;
        if (!entries)
            return PyErr_NoMemory(), -1;
        for (size_t id = 0; id < table->top; id++)
            if (table->entries[id].flags)
                entries[id] = table->entries[id];
        free_pages(table->entries, table->size * sizeof(Entry));
        table->entries = entries, table->size = size;
    }
    if (bytes > table->arena_size) {
        const size_t size = 2 * bytes + 65536;
        char *arena = bytes <= INT32_MAX / 2 ? new_pages(size) : NULL;
        if (!arena)
            return PyErr_NoMemory(), -1;
        if (table->arena)
            memcpy(arena, table->arena, table->arena_used);
        free_pages(table->arena, table->arena_size);
        table->arena = arena, table->arena_size = size;
    }
    return 0;
}

static int put(Table *table, uint32_t id, const char *bytes, size_t length, int flags)
{
    if (make_room(table, (size_t)id + 1, table->arena_used + 3 * (length + OVERCOPY)) < 0)
        return -1;
    table->top = Py_MAX(table->top, (size_t)id + 1);
    /* The offset is such that the UTF-16, after the bytes, is aligned. */
    Entry entry = {.offset = (uint32_t)(table->arena_used + length % 2), .length = (uint32_t)length, .flags = FILLED};
    entry.flags |= (flags & (SPECIAL | BYTE | ODD_FIRST | FOR_STOCK)) | (length > OVERCOPY ? LONG : 0);
    memcpy(table->arena + entry.offset, bytes, length);
    memcpy(entry.head, bytes, Py_MIN(length, (size_t)OVERCOPY));
    for (size_t i = 0; i < length; i++)
        entry.flags |= bytes[i] & 0x80 ? NON_ASCII : 0;

    Py_UCS2 *const units = (Py_UCS2 *)(table->arena + entry.offset + length);
    Reader reader = {.out = units};
    read_partial(&reader, bytes, length, 1);
    if (reader.needed || reader.run_is_broken || reader.has_surrogates || flags & BYTE || length > UINT16_MAX)
        entry.flags |= PARTIAL;
    else
        entry.units = (uint16_t)(reader.out - units);
    entry.weight = entry.flags & PARTIAL ? -1 : entry.flags & NON_ASCII ? 1 : 0;
    table->entries[id] = entry;
    table->arena_used = entry.offset + length + 2 * (size_t)entry.units;
    return 0;
}

/* Fills the entries for `ids`, and drops the ids that name no token, as the backend does. */
int table_fill(Table *table, PyObject *backend, Ids *ids)
{
    Py_ssize_t kept = 0;
    for (Py_ssize_t i = 0; i < ids->count; i++) {
        const uint32_t id = ids->at[i];
        if (!flags_of(table, id)) {
            PyObject *args[] = {backend, PyLong_FromUnsignedLong(id)};
            PyObject *found = args[1] ? PyObject_Vectorcall(table->describe, args, 2, NULL) : NULL;
            Py_XDECREF(args[1]);
            const char *bytes;
            Py_ssize_t length;
            int flags, known = found != Py_None;
            int failed = !found || (known && (!PyArg_Parse(found, "(y#i)", &bytes, &length, &flags) ||
                                              put(table, id, bytes, length, flags) < 0));
            Py_XDECREF(found);
            if (failed)
                return -1;
            if (!known)
                continue;
        }
        ids->at[kept++] = id;
    }
    ids->count = kept;
    return 0;
}

static PyObject *table_open(Table *self, PyObject *args)
{
    PyObject *describe;
    Settings *settings = &self->settings;
    if (self->describe)
        return PyErr_Format(PyExc_RuntimeError, "the table is open already");
    if (!PyArg_ParseTuple(args, "OIppp", &describe, &settings->size, &settings->byte_fallback,
                          &settings->strips_first_space, &settings->is_bpe))
        return NULL;
    self->describe = Py_NewRef(describe);
    Py_RETURN_NONE;
}

static PyObject *table_emptied(Table *self, PyObject *Py_UNUSED(ignored))
{
    if (!self->describe)
        Py_RETURN_NONE;
    Table *empty = (Table *)TableType.tp_alloc(&TableType, 0);
    if (empty)
        empty->describe = Py_NewRef(self->describe), empty->epoch = self->epoch, empty->settings = self->settings;
    return (PyObject *)empty;
}

static PyObject *table_sizeof(Table *self, PyObject *Py_UNUSED(ignored))
{
    const size_t cache = self->cache ? CACHED * sizeof *self->cache : 0;
    return PyLong_FromSize_t(sizeof *self + self->top * sizeof(Entry) + self->arena_used + cache);
}

static PyObject *table_new(PyTypeObject *type, PyObject *Py_UNUSED(args), PyObject *Py_UNUSED(kwargs))
{
    Table *self = (Table *)type->tp_alloc(type, 0);
    if (self)
        self->epoch = epoch;
    return (PyObject *)self;
}

static void table_dealloc(Table *self)
{
    free_pages(self->entries, self->size * sizeof(Entry));
    free_pages(self->arena, self->arena_size);
    for (size_t i = 0; self->cache && i < CACHED; i++)
        Py_XDECREF(self->cache[i].text);
    free_pages(self->cache, CACHED * sizeof *self->cache);
    Py_XDECREF(self->describe);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef table_methods[] = {
    {"open", (PyCFunction)table_open, METH_VARARGS, NULL},
    {"emptied", (PyCFunction)table_emptied, METH_NOARGS, NULL},
    {"__sizeof__", (PyCFunction)table_sizeof, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject TableType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tokenizer_compat.decoding._decoder.Table",
    .tp_basicsize = sizeof(Table),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = table_new,
    .tp_dealloc = (destructor)table_dealloc,
    .tp_methods = table_methods,
};

/* Each id's text, filled from Python as ids appear. */
#include "decoder.h"

/* Looks in the backend's __dict__ for its table. Declines if there is none that is open. */
Outcome find_table(const State *state, PyObject *backend, PyObject *backend_dict, Table **table)
{
    PyObject *found;
    const Outcome outcome = PyDict_GetItemRef(backend_dict, state->names[TABLE], &found);
    if (outcome != DONE)
        return outcome;
    Table *const own = (Table *)found;
    if (Py_TYPE(found)->tp_base == state->table_type && own->is_open && own->backend == backend) {
        *table = own;
        return DONE;
    }
    Py_DECREF(found);
    return DECLINED;
}

/* Keeps a text in one of the table's slots, unless another thread has just done so. */
void keep_text(Table *table, PyObject * SHARED * slot, PyObject *text)
{
    (void)table;
    Py_BEGIN_CRITICAL_SECTION(table);
    if (!*slot)
        *slot = Py_NewRef(text);
    Py_END_CRITICAL_SECTION();
}

static PyObject *table_put(PyObject *object, PyObject *args)
{
    Table *self = (Table *)object;
    unsigned int id;
    PyObject *bytes;
    Entry entry = {0};
    Utf16 utf16 = {0};
    if (!PyArg_ParseTuple(args, "ISb", &id, &bytes, &entry.flags))
        return NULL;
    if (id >= self->size)
        return PyErr_Format(PyExc_IndexError, "the table has no room for the id %u", id);
    entry.flags &= SPECIAL | BYTE | ODD_FIRST | FOR_STOCK;
    const Py_ssize_t length = PyBytes_GET_SIZE(bytes);
    for (Py_ssize_t i = 0; i < length; i++)
        if (PyBytes_AS_STRING(bytes)[i] & 0x80)
            entry.flags |= NON_ASCII;
    if (length > MOST_BYTES) {
        entry.flags |= LONG;
        memcpy(entry.bytes, &bytes, sizeof bytes);
    } else {
        entry.length = (uint8_t)length;
        memcpy(entry.bytes, PyBytes_AS_STRING(bytes), length);
    }
    Py_UCS2 units[MOST_BYTES];
    int has_surrogates = 0;
    const Py_UCS2 *end =
        entry.flags & (LONG | BYTE | SPECIAL) ? NULL : read_utf8(entry.bytes, length, units, &has_surrogates);
    if (!end || has_surrogates || end - units > MOST_UNITS) {
        entry.flags |= NO_UTF16;
    } else {
        utf16.length = (uint8_t)(end - units);
        utf16.entry_length = entry.length;
        memcpy(utf16.units, units, utf16.length * sizeof *units);
    }
    Py_BEGIN_CRITICAL_SECTION(object);
    if (!self->places[id]) {
        if (entry.flags & LONG)
            Py_INCREF(bytes);
        self->entries[self->filled] = entry;
        self->utf16[self->filled] = utf16;
        self->texts[self->filled] = (Texts){NULL, NULL};
        self->places[id] = self->filled++;
    }
    Py_END_CRITICAL_SECTION();
    Py_RETURN_NONE;
}

static PyObject *table_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(kwargs))
{
    PyObject *backend;
    int grace;
    Table *self = (Table *)type->tp_alloc(type, 0);
    if (!self || !PyArg_ParseTuple(args, "OIippp", &backend, &self->size, &grace, &self->byte_fallback,
                                   &self->strips_first_space, &self->is_bpe)) {
        Py_XDECREF(self);
        return NULL;
    }
    self->backend = backend;
    self->grace = grace;
    self->places = PyMem_Calloc((size_t)self->size + 1, sizeof *self->places);
    self->entries = PyMem_New(Entry, (size_t)self->size + 1); /* pages cost nothing until entries reach them */
    self->utf16 = PyMem_New(Utf16, (size_t)self->size + 1);
    self->texts = PyMem_New(Texts, (size_t)self->size + 1);
    if (!self->places || !self->entries || !self->utf16 || !self->texts) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    self->texts[0] = (Texts){NULL, NULL};
    self->entries[self->filled++] = (Entry){.flags = MISSING};
    return (PyObject *)self;
}

static void table_dealloc(PyObject *object)
{
    Table *self = (Table *)object;
    PyTypeObject *type = Py_TYPE(object);
    for (uint32_t place = 0; place < self->filled; place++) {
        if (self->entries[place].flags & LONG)
            Py_DECREF(long_bytes(&self->entries[place]));
        Py_XDECREF(self->texts[place].alone);
        Py_XDECREF(self->texts[place].in_stream);
    }
    PyMem_Free((void *)self->places);
    PyMem_Free(self->entries);
    PyMem_Free(self->utf16);
    PyMem_Free(self->texts);
    type->tp_free(object);
    Py_DECREF(type);
}

static PyObject *table_set_open(PyObject *self, PyObject *is_open)
{
    ((Table *)self)->is_open = Py_IsTrue(is_open);
    Py_RETURN_NONE;
}

static PyObject *table_sizeof(PyObject *object, PyObject *Py_UNUSED(ignored))
{
    const Table *self = (Table *)object;
    return PyLong_FromSize_t(self->size * sizeof *self->places +
                             self->filled * (sizeof(Entry) + sizeof(Utf16) + sizeof(Texts)));
}

static PyMethodDef table_methods[] = {
    {"put", table_put, METH_VARARGS, NULL},
    {"set_open", table_set_open, METH_O, NULL},
    {"__sizeof__", table_sizeof, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot table_slots[] = {
    {Py_tp_new, table_new},
    {Py_tp_dealloc, table_dealloc},
    {Py_tp_methods, table_methods},
    {0, NULL},
};

PyType_Spec table_spec = {
    .name = "tokenizer_compat._native.Table",
    .basicsize = sizeof(Table),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = table_slots,
};

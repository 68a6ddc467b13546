/* Each id's bytes, filled as ids appear, and the text of a row of ids. */
#include "decoder.h"

uint64_t epoch;
PyObject *make_table;

int ids_reserve(Ids *ids, Py_ssize_t count)
{
    ids->count = count;
    ids->at = count <= FEW_IDS ? ids->few : PyMem_New(uint32_t, count);
    return ids->at ? 0 : (PyErr_NoMemory(), -1);
}

void ids_free(Ids *ids)
{
    if (ids->at != ids->few)
        PyMem_Free(ids->at);
}

/* A new reference to the backend's table. Declines where there is none that covers its decoder. */
Table *table_of(PyObject *backend, PyObject *backend_dict)
{
    if (!make_table)
        return NULL;
    PyObject *found = Py_XNewRef(PyDict_GetItemWithError(backend_dict, names.table));
    if (!found || !Py_IS_TYPE(found, &TableType) || ((Table *)found)->epoch != epoch) {
        Py_XDECREF(found);
        if (PyErr_Occurred() || !make_table)
            return NULL;
        PyObject *make = Py_NewRef(make_table);
        found = PyObject_CallOneArg(make, backend);
        Py_DECREF(make);
    }
    if (found && (!Py_IS_TYPE(found, &TableType) || !((Table *)found)->fill))
        Py_CLEAR(found);
    return (Table *)found;
}

/* Fills the entries for `ids`, and drops the ids that lie past the vocabulary, as the backend does. */
int table_fill(Table *table, PyObject *backend, Ids *ids)
{
    PyObject *missing = PySet_New(NULL);
    for (Py_ssize_t i = 0; missing && i < ids->count; i++) {
        if (ids->at[i] < table->size && table->entries[ids->at[i]].meta)
            continue;
        PyObject *id = PyLong_FromUnsignedLong(ids->at[i]);
        if (!id || PySet_Add(missing, id) < 0)
            Py_CLEAR(missing);
        Py_XDECREF(id);
    }
    if (!missing)
        return -1;
    PyObject *done = PySet_GET_SIZE(missing) ? PyObject_CallFunctionObjArgs(table->fill, table, backend, missing, NULL)
                                             : Py_NewRef(Py_None);
    Py_DECREF(missing);
    if (!done)
        return -1;
    Py_DECREF(done);

    Py_ssize_t kept = 0;
    for (Py_ssize_t i = 0; i < ids->count; i++)
        if (ids->at[i] < table->size && table->entries[ids->at[i]].meta)
            ids->at[kept++] = ids->at[i];
    ids->count = kept;
    return 0;
}

PyObject *ascii_text(const char *bytes, Py_ssize_t length)
{
    if (length == 1)
        return PyUnicode_FromOrdinal((unsigned char)bytes[0]);
    PyObject *text = PyUnicode_New(length, 127);
    if (text)
        memcpy(PyUnicode_1BYTE_DATA(text), bytes, length);
    return text;
}

/* Whether any of the replacements in transformers' clean_up_tokenization could apply. */
static int has_space_to_clean(const char *text, size_t length)
{
    static const char *const endings[] = {".", "?", "!", ",", "' ", "n't", "'m", "'s", "'ve", "'re"};
    static const char starts_one[256] = {['.'] = 1, ['?'] = 1, ['!'] = 1, [','] = 1, ['\''] = 1, ['n'] = 1};
    for (size_t i = 1; i < length; i++) {
        if (!((text[i - 1] == ' ') & starts_one[(unsigned char)text[i]]))
            continue;
        for (size_t k = 0; k < Py_ARRAY_LENGTH(endings); k++)
            if (strlen(endings[k]) <= length - i && !memcmp(text + i, endings[k], strlen(endings[k])))
                return 1;
    }
    return 0;
}

static inline size_t length_of(Entry entry, uint32_t dropped)
{
    return entry.meta & dropped ? 0 : entry.meta >> FLAG_BITS;
}

/* The number of bytes and the union of the flags, or 0 if an entry is missing. */
static inline uint32_t measure(const Table *table, const Ids *ids, uint32_t dropped, size_t *length)
{
    const Entry *entries = table->entries;
    const size_t size = table->size;
    size_t total = 0;
    uint32_t any = FILLED;
    for (Py_ssize_t i = 0; i < ids->count; i++) {
        if (ids->at[i] >= size || !entries[ids->at[i]].meta)
            return 0;
        any |= entries[ids->at[i]].meta;
        total += length_of(entries[ids->at[i]], dropped);
    }
    *length = total;
    return any;
}

static inline void gather(const Table *table, const Ids *ids, Py_ssize_t first, size_t stripped, uint32_t dropped,
                          char *out, size_t room)
{
    const char *const arena = table->arena, *const end = out + room;
    const Entry *const entries = table->entries;
    const uint32_t *id = ids->at + first, *const last = ids->at + ids->count;
    if (stripped) {
        Entry entry = entries[*id++];
        memcpy(out, arena + entry.offset + 1, length_of(entry, 0) - 1);
        out += length_of(entry, 0) - 1;
    }
    for (; id < last; id++) {
        Entry entry = entries[*id];
        size_t length = length_of(entry, dropped);
        if (length <= OVERCOPY && end - out >= OVERCOPY)
            memcpy(out, arena + entry.offset, OVERCOPY);
        else
            memcpy(out, arena + entry.offset, length);
        out += length;
    }
}

/* The backend's text for `ids`; may decline. `needs_clean_up` may be NULL. */
PyObject *table_text(Table *table, PyObject *backend, Ids *ids, int skip_special, int *needs_clean_up)
{
    const uint32_t dropped = skip_special ? SPECIAL : 0;
    size_t length = 0, stripped = 0;
    uint32_t flags = measure(table, ids, dropped, &length);
    if (!flags && table_fill(table, backend, ids) == 0)
        flags = measure(table, ids, dropped, &length);
    if (!flags || flags & FOR_STOCK)
        return NULL;

    Py_ssize_t first = 0;
    if (table->strips_first_space && length) {
        while (!length_of(table->entries[ids->at[first]], dropped))
            first++;
        if (table->entries[ids->at[first]].meta & ODD_FIRST)
            return NULL;
        stripped = table->arena[table->entries[ids->at[first]].offset] == ' ';
        length -= stripped;
    }
    if (length > PY_SSIZE_T_MAX / 4)
        return PyErr_NoMemory();

    char few[4096];
    PyObject *text = NULL;
    const int in_place = !(flags & NON_ASCII) && length + OVERCOPY > sizeof few;
    char *bytes = few;
    if (in_place)
        bytes = (text = PyUnicode_New(length, 127)) ? (char *)PyUnicode_1BYTE_DATA(text) : NULL;
    else if (length + OVERCOPY > sizeof few)
        bytes = PyMem_Malloc(length + OVERCOPY);
    if (!bytes)
        return PyErr_NoMemory();
    gather(table, ids, first, stripped, dropped, bytes, in_place ? length : length + OVERCOPY);
    if (needs_clean_up)
        *needs_clean_up = has_space_to_clean(bytes, length);
    if (in_place)
        return text;

    /* Rust's lossy UTF-8 is Python's "replace". ByteFallback has a rule of its own, so there stock takes over. */
    text = flags & NON_ASCII ? PyUnicode_DecodeUTF8(bytes, length, table->byte_fallback ? NULL : "replace")
                             : ascii_text(bytes, length);
    if (!text && PyErr_ExceptionMatches(PyExc_UnicodeDecodeError))
        PyErr_Clear();
    if (bytes != few)
        PyMem_Free(bytes);
    return text;
}

static int grow(void **memory, size_t *size, size_t needed, size_t width)
{
    if (needed <= *size)
        return 0;
    size_t larger = Py_MAX(needed, *size + *size / 4);
    char *moved = larger <= PY_SSIZE_T_MAX / width ? PyMem_Realloc(*memory, larger * width) : NULL;
    if (!moved)
        return PyErr_NoMemory(), -1;
    memset(moved + *size * width, 0, (larger - *size) * width);
    *memory = moved;
    *size = larger;
    return 0;
}

static PyObject *table_put(Table *self, PyObject *const *args, Py_ssize_t count)
{
    if (count != 3 || small_id(args[0]) < 0 || !PyBytes_CheckExact(args[1]) || small_id(args[2]) < 0)
        return PyErr_Format(PyExc_TypeError, "put takes an id, bytes and flags");
    const size_t id = (size_t)small_id(args[0]);
    const char *bytes = PyBytes_AS_STRING(args[1]);
    size_t length = PyBytes_GET_SIZE(args[1]);
    uint32_t flags = FILLED | (small_id(args[2]) & (SPECIAL | BYTE | ODD_FIRST | FOR_STOCK));
    if (length >> (32 - FLAG_BITS) || self->arena_used + length > UINT32_MAX - OVERCOPY)
        length = 0, flags |= FOR_STOCK;
    for (size_t i = 0; i < length; i++)
        flags |= bytes[i] & 0x80 ? NON_ASCII : 0;

    void *entries = self->entries, *arena = self->arena;
    int failed = grow(&entries, &self->size, id + 1, sizeof(Entry)) ||
                 grow(&arena, &self->arena_size, self->arena_used + length + OVERCOPY, 1);
    self->entries = entries, self->arena = arena;
    if (failed)
        return NULL;
    memcpy(self->arena + self->arena_used, bytes, length);
    self->entries[id] = (Entry){(uint32_t)self->arena_used, (uint32_t)length << FLAG_BITS | flags};
    self->arena_used += length;
    Py_RETURN_NONE;
}

static PyObject *table_open(Table *self, PyObject *args)
{
    PyObject *fill;
    if (self->fill)
        return PyErr_Format(PyExc_RuntimeError, "the table is open already");
    if (!PyArg_ParseTuple(args, "Oppp", &fill, &self->byte_fallback, &self->strips_first_space, &self->is_bpe))
        return NULL;
    self->fill = Py_NewRef(fill);
    Py_RETURN_NONE;
}

static PyObject *table_sizeof(Table *self, PyObject *Py_UNUSED(ignored))
{
    return PyLong_FromSize_t(sizeof *self + self->size * sizeof(Entry) + self->arena_size);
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
    PyMem_Free(self->entries);
    PyMem_Free(self->arena);
    Py_XDECREF(self->fill);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef table_methods[] = {
    {"open", (PyCFunction)table_open, METH_VARARGS, NULL},
    {"put", (PyCFunction)(void (*)(void))table_put, METH_FASTCALL, NULL},
    {"__sizeof__", (PyCFunction)table_sizeof, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject TableType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tokenizer_compat.core._decoder.Table",
    .tp_basicsize = sizeof(Table),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = table_new,
    .tp_dealloc = (destructor)table_dealloc,
    .tp_methods = table_methods,
};

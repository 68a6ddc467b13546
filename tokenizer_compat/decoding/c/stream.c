/* DecodeStream: its whole state is an unfinished character. */
#include "decoder.h"

PyObject *stream_fallback;

typedef struct {
    PyObject_HEAD
    PyObject *prompt;   /* ids that are taken in, and not emitted, at the first step */
    PyObject *fallback; /* the Rust stream, for decoders that no table covers */
    Table *table;       /* the last one used, in case the fix is switched off in mid-stream */
    Reader reader;
    int skip_special, started;
} Stream;

static int parse_ids(PyObject *input, Ids *ids)
{
    ids->at = ids->few;
    int is_row = PySequence_Check(input) && !PyUnicode_Check(input) && PySequence_Size(input) >= 0;
    PyErr_Clear(); /* an array with no dimensions has no length */
    PyObject *items = is_row ? PySequence_Tuple(input) : PyTuple_Pack(1, input);
    int failed = !items || ids_reserve(ids, PyTuple_GET_SIZE(items)) < 0;
    for (Py_ssize_t i = 0; !failed && i < ids->count; i++) {
        PyObject *number = PyNumber_Index(PyTuple_GET_ITEM(items, i));
        unsigned long long id = number ? PyLong_AsUnsignedLongLong(number) : 0;
        Py_XDECREF(number);
        if (!PyErr_Occurred() && id > UINT32_MAX)
            PyErr_SetString(PyExc_OverflowError, "a token id must fit in 32 bits");
        failed = PyErr_Occurred() != NULL;
        ids->at[i] = (uint32_t)id;
    }
    Py_XDECREF(items);
    return -failed;
}

/* The text that `ids` complete, which may be empty. Their entries are filled. */
static PyObject *advance(Stream *self, Table *table, const uint32_t *ids, Py_ssize_t count)
{
    size_t room = 4 + OVERCOPY;
    for (Py_ssize_t i = 0; i < count; i++)
        room += table->entries[ids[i]].length;
    Py_UCS2 few[128], *const units = room <= Py_ARRAY_LENGTH(few) ? few : PyMem_New(Py_UCS2, room);
    if (!units)
        return PyErr_NoMemory();
    /* What has been emitted cannot be taken back, so a run goes back no further than its unfinished character. */
    Reader *reader = &self->reader;
    reader->out = reader->run_start = units;
    reader->run_bytes = reader->run_bytes ? reader->seen : 0;
    reader->has_surrogates = 0;
    read_ids(reader, table, ids, count, self->skip_special);
    const int strip = !self->started && reader->out > units && table->settings.strips_first_space && *units == ' ';
    self->started |= reader->out > units;
    PyObject *text = utf16_text(reader, units + strip);
    if (units != few)
        PyMem_Free(units);
    return text;
}

static PyObject *take_in(Stream *self, Table *table, PyObject *backend, PyObject *input)
{
    Ids ids;
    PyObject *head = NULL, *text = NULL;
    if (parse_ids(input, &ids) == 0 && table_fill(table, backend, &ids) == 0) {
        Py_ssize_t first = 0;
        while (!self->started && first < ids.count && self->skip_special && table->entries[ids.at[first]].flags & SPECIAL)
            first++;
        if (!self->started && first < ids.count && table->entries[ids.at[first]].flags & ODD_FIRST) {
            PyObject *alone = Py_BuildValue("[k]", (unsigned long)ids.at[first++]);
            head = alone ? PyObject_CallMethodObjArgs(backend, names.decode, alone, Py_False, NULL) : NULL;
            Py_XDECREF(alone);
            self->started = 1;
        }
        text = PyErr_Occurred() ? NULL : advance(self, table, ids.at + first, ids.count - first);
        if (text && head)
            Py_SETREF(text, PyUnicode_Concat(head, text));
    }
    Py_XDECREF(head);
    ids_free(&ids);
    return text;
}

/* A new reference to the backend, and in `table` its table or NULL. */
static PyObject *find_backend(PyObject *tokenizer, Table **table)
{
    static Memo memo;
    PyObject *backend = Py_NewRef(tokenizer), *dict = dict_of(tokenizer);
    PyObject *inner = dict ? look_up(dict, names.backend, &memo) : NULL;
    if (inner) {
        Py_SETREF(backend, Py_NewRef(inner));
        Py_SETREF(dict, dict_of(backend));
    }
    *table = dict ? table_of(backend, dict) : NULL;
    Py_XDECREF(dict);
    return backend;
}

static PyObject *step_in_rust(Stream *self, PyObject *tokenizer, PyObject *input)
{
    if (!self->fallback) {
        PyObject *made = PyObject_CallFunction(stream_fallback, "OO", self->prompt ? self->prompt : Py_None,
                                               self->skip_special ? Py_True : Py_False);
        if (!made)
            return NULL;
        Py_XSETREF(self->fallback, made);
    }
    return PyObject_CallMethodObjArgs(self->fallback, names.step, tokenizer, input, NULL);
}

static PyObject *step(Stream *self, PyObject *tokenizer, PyObject *input)
{
    Table *table = NULL;
    PyObject *text = NULL, *backend = self->fallback ? NULL : find_backend(tokenizer, &table);
    if (!table && PyErr_Occurred())
        goto done;
    if (!table && !(table = (Table *)Py_XNewRef(self->table))) {
        text = step_in_rust(self, tokenizer, input);
        goto done;
    }
    if (table != self->table)
        Py_XSETREF(self->table, (Table *)Py_NewRef(table));
    if (self->prompt) {
        PyObject *prompt = self->prompt;
        self->prompt = NULL;
        PyObject *seen = take_in(self, table, backend, prompt);
        Py_DECREF(prompt);
        if (!seen)
            goto done;
        Py_DECREF(seen);
    }
    const int64_t id = small_id(input);
    const uint32_t known = (uint32_t)id;
    const int flags = flags_of(table, id);
    if (!flags || !self->started)
        text = take_in(self, table, backend, input);
    else if (flags & (PARTIAL | SPECIAL | FOR_STOCK) || self->reader.needed || self->reader.run_is_broken)
        text = advance(self, table, &known, 1);
    else
        text = token_text(table, known, 0);
    if (text && !PyUnicode_GET_LENGTH(text))
        Py_SETREF(text, Py_NewRef(Py_None));
done:
    Py_XDECREF(table);
    Py_XDECREF(backend);
    return text;
}

static PyObject *stream_step(Stream *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    static const char *const parameters[] = {"tokenizer", "id"};
    PyObject *given[2] = {count > 0 ? args[0] : NULL, count > 1 ? args[1] : NULL};
    const Py_ssize_t named = keywords ? PyTuple_GET_SIZE(keywords) : 0;
    for (Py_ssize_t i = 0; i < named; i++)
        for (Py_ssize_t k = count; k < 2; k++)
            if (!PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, i), parameters[k]))
                given[k] = args[count + i];
    if (count + named != 2 || !given[0] || !given[1])
        return PyErr_Format(PyExc_TypeError, "step() takes the two arguments tokenizer and id");
    return step(self, given[0], given[1]);
}

static PyObject *stream_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"ids", "skip_special_tokens", NULL};
    PyObject *prompt = Py_None;
    int skip_special = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|Op:DecodeStream", keywords, &prompt, &skip_special))
        return NULL;
    if (!stream_fallback)
        return PyErr_Format(PyExc_RuntimeError, "use tokenizer_compat.DecodeStream");
    Stream *self = (Stream *)type->tp_alloc(type, 0);
    if (self && prompt != Py_None && !(self->prompt = PySequence_List(prompt)))
        Py_CLEAR(self);
    if (self)
        self->skip_special = skip_special;
    return (PyObject *)self;
}

static void stream_dealloc(Stream *self)
{
    Py_XDECREF(self->prompt);
    Py_XDECREF(self->fallback);
    Py_XDECREF(self->table);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef stream_methods[] = {
    {"step", (PyCFunction)(void (*)(void))stream_step, METH_FASTCALL | METH_KEYWORDS,
     "step($self, tokenizer, id)\n--\n\nTake one id, or several. Return the text that they complete, or None."},
    {NULL, NULL, 0, NULL},
};

PyTypeObject StreamType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tokenizer_compat.DecodeStream",
    .tp_doc = "DecodeStream(ids=None, skip_special_tokens=False)\n--\n\n"
              "Decodes ids as they are generated, emitting whole characters only. `ids` is the prompt.",
    .tp_basicsize = sizeof(Stream),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = stream_new,
    .tp_dealloc = (destructor)stream_dealloc,
    .tp_methods = stream_methods,
};

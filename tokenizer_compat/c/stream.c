/* The common step of a DecodeStream: one id that the table has, in mid-text. stream.py does all the others. */
#include "decoder.h"

enum { MOST_PENDING = 3 };

typedef struct {
    PyObject_HEAD
    const State *state;
    char skips_special;
    char is_steady; /* it has taken in its prompt and its first token, and is in no broken run of bytes */
    Py_ssize_t pending_length;
    char pending[MOST_PENDING]; /* an unfinished character */
    PyObject *held;             /* text that waits for that character, or NULL in a stream that holds none back */
} Stream;

/* Reads UTF-8 up to an unfinished last character. On a few valid bytes, this is twice as fast as Python's decoder. */
static inline PyObject *whole_characters(const char *bytes, Py_ssize_t length, Py_ssize_t *used)
{
    const uint8_t last = length > 0 ? bytes[length - 1] : 0, before = length > 1 ? bytes[length - 2] : 0;
    *used = length;
    if (last >= 0xC2 && last <= 0xF4)
        *used -= 1;
    else if (before >= 0xE1 && before <= 0xEC && (last & 0xC0) == 0x80)
        *used -= 2;
    Py_UCS2 units[MOST_PENDING + MOST_BYTES];
    int has_surrogates = 0;
    const Py_UCS2 *const end = read_utf8(bytes, *used, units, &has_surrogates);
    if (!end || has_surrogates)
        return PyUnicode_DecodeUTF8Stateful(bytes, length, "replace", used);
    return PyUnicode_FromKindAndData(PyUnicode_2BYTE_KIND, units, end - units);
}

/* The whole characters that an entry completes. Declines, and changes nothing, if it breaks a run of byte tokens. */
static inline Outcome complete(Stream *self, Table *table, uint32_t place, PyObject **text)
{
    const Entry *const entry = &table->entries[place];
    PyObject *SHARED *const known = &table->texts[place].in_stream;
    if (!self->pending_length && *known)
        return made(Py_NewRef(*known), text);
    char bytes[MOST_PENDING + MOST_BYTES];
    memcpy(bytes, self->pending, MOST_PENDING);
    memcpy(bytes + self->pending_length, entry->bytes, MOST_BYTES);
    const Py_ssize_t length = self->pending_length + entry->length;
    Py_ssize_t used;
    if (made(whole_characters(bytes, length, &used), text) == FAILED)
        return FAILED;
    const int may_be_broken = table->byte_fallback && PyUnicode_FindChar(*text, 0xFFFD, 0, MOST_BYTES, 1) != -1;
    const int awaits_a_surrogate =
        length - used == 2 && (uint8_t)bytes[used] == 0xED && (uint8_t)bytes[used + 1] > 0x9F;
    if (may_be_broken || awaits_a_surrogate || length - used > MOST_PENDING) {
        Py_CLEAR(*text);
        return DECLINED;
    }
    if (!self->pending_length && used == length)
        keep_text(table, known, *text);
    self->pending_length = length - used;
    for (Py_ssize_t i = 0; i < self->pending_length; i++)
        self->pending[i] = bytes[used + i];
    return DONE;
}

/* Gives no text while the last character is unfinished or U+FFFD, as upstream's stream does. */
static inline Outcome hold_back(Stream *self, PyObject **text)
{
    Py_SETREF(*text, PyUnicode_Concat(self->held, *text));
    if (!*text)
        return FAILED;
    const Py_ssize_t length = PyUnicode_GET_LENGTH(*text);
    const int waits = self->pending_length || (length && PyUnicode_READ_CHAR(*text, length - 1) == 0xFFFD);
    PyObject *const nothing = PyUnicode_New(0, 0); /* a singleton, which cannot fail */
    Py_SETREF(self->held, waits ? *text : nothing);
    if (waits)
        *text = nothing;
    return DONE;
}

/* Finds the table of a backend, or of the tokenizer that holds one. */
static inline Outcome find_any_table(const State *state, PyObject *object, Table **table)
{
    PyObject *backend = NULL, *dict = dict_of(object);
    Outcome outcome = dict ? PyDict_GetItemRef(dict, state->names[BACKEND], &backend) : DECLINED;
    if (outcome == DONE)
        Py_SETREF(dict, dict_of(backend));
    if (outcome != FAILED)
        outcome = dict ? find_table(state, backend ? backend : object, dict, table) : DECLINED;
    Py_XDECREF(backend);
    Py_XDECREF(dict);
    return outcome;
}

static inline Outcome try_step(Stream *self, PyObject *tokenizer, size_t id, PyObject **text)
{
    Table *table;
    Outcome outcome = self->is_steady ? find_any_table(self->state, tokenizer, &table) : DECLINED;
    if (outcome != DONE)
        return outcome;
    const uint32_t place = id < table->size ? table->places[id] : 0;
    const Entry *const entry = &table->entries[place];
    if (entry->flags & SPECIAL && self->skips_special) {
        outcome = made(Py_NewRef(Py_None), text);
    } else if (entry->flags & (MISSING | FOR_STOCK | LONG)) {
        outcome = DECLINED;
    } else {
        Py_BEGIN_CRITICAL_SECTION(self);
        outcome = complete(self, table, place, text);
        if (outcome == DONE && self->held)
            outcome = hold_back(self, text);
        Py_END_CRITICAL_SECTION();
        if (outcome == DONE && !PyUnicode_GET_LENGTH(*text))
            Py_SETREF(*text, Py_NewRef(Py_None));
    }
    Py_DECREF(table);
    return outcome;
}

static PyObject *stream_step(PyObject *object, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    Stream *self = (Stream *)object;
    PyObject *text = NULL;
    if (count == 2 && !keywords && try_step(self, args[0], small_id(args[1]), &text) != DECLINED)
        return text;
    PyObject *slow_step = PyObject_GetAttr(object, self->state->names[SLOW_STEP]);
    if (slow_step)
        text = PyObject_Vectorcall(slow_step, args, count, keywords);
    Py_XDECREF(slow_step);
    return text;
}

static PyObject *stream_get_pending(PyObject *object, void *Py_UNUSED(closure))
{
    const Stream *self = (Stream *)object;
    return PyBytes_FromStringAndSize(self->pending, self->pending_length);
}

static int stream_set_pending(PyObject *object, PyObject *bytes, void *Py_UNUSED(closure))
{
    Stream *self = (Stream *)object;
    if (!bytes || !PyBytes_Check(bytes) || PyBytes_GET_SIZE(bytes) > MOST_PENDING) {
        PyErr_SetString(PyExc_ValueError, "an unfinished character is at most three bytes");
        return -1;
    }
    Py_BEGIN_CRITICAL_SECTION(object);
    self->pending_length = PyBytes_GET_SIZE(bytes);
    memcpy(self->pending, PyBytes_AS_STRING(bytes), self->pending_length);
    Py_END_CRITICAL_SECTION();
    return 0;
}

static PyObject *stream_new(PyTypeObject *type, PyObject *Py_UNUSED(args), PyObject *Py_UNUSED(kwargs))
{
    PyTypeObject *own = type; /* a subclass in Python has no module state */
    while (own->tp_base != &PyBaseObject_Type)
        own = own->tp_base;
    const State *state = PyType_GetModuleState(own);
    Stream *self = state ? (Stream *)type->tp_alloc(type, 0) : NULL;
    if (self)
        self->state = state;
    return (PyObject *)self;
}

static void stream_dealloc(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    Py_XDECREF(((Stream *)self)->held);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyMethodDef stream_methods[] = {
    {"step", (PyCFunction)(void (*)(void))stream_step, METH_FASTCALL | METH_KEYWORDS,
     "step($self, tokenizer, id)\n--\n\nTake one id, or several. Return the text that they complete, or None."},
    {NULL, NULL, 0, NULL},
};

static PyMemberDef stream_members[] = {
    {"_skips_special", Py_T_BOOL, offsetof(Stream, skips_special), 0, NULL},
    {"_is_steady", Py_T_BOOL, offsetof(Stream, is_steady), 0, NULL},
    {"_held", Py_T_OBJECT_EX, offsetof(Stream, held), 0, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyGetSetDef stream_getset[] = {
    {"_pending", stream_get_pending, stream_set_pending, NULL, NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

static PyType_Slot stream_slots[] = {
    {Py_tp_dealloc, stream_dealloc}, {Py_tp_new, stream_new},       {Py_tp_methods, stream_methods},
    {Py_tp_members, stream_members}, {Py_tp_getset, stream_getset}, {0, NULL},
};

PyType_Spec stream_spec = {
    .name = "tokenizer_compat._native.Stream",
    .basicsize = sizeof(Stream),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = stream_slots,
};

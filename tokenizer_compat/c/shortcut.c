/* Glue around fastokens for a call on one short text, where the same steps in Python would cost more than the encoding.
 * Python has checked the tokenizer and worked out the call: see `Shortcut` in _native.pyi. */
#include "decoder.h"

typedef struct {
    PyObject_HEAD
    Stamp of_tokenizer, of_backend;
    PyObject *arguments; /* owns all that follows */
    PyObject *options, *containers, *copies, *override, *plan, *snapshot, *engine, *bos, *before, *after, *fillers;
    PyObject *new_array, *to_tensor, *result_class, *lazy_class;
    Py_ssize_t longest_text, room;
    int cut; /* 1 from the right, -1 from the left, or 0 if a text that is too long is declined */
} Shortcut;

static int has_options(const Shortcut *self, PyObject *options)
{
    if (PyDict_GET_SIZE(options) != PyDict_GET_SIZE(self->options))
        return 0;
    PyObject *name, *value, *own_name, *own;
    for (Py_ssize_t i = 0, j = 0; PyDict_Next(options, &i, &name, &value);)
        if (!PyDict_Next(self->options, &j, &own_name, &own) || Py_TYPE(value) != Py_TYPE(own) ||
            PyObject_RichCompareBool(name, own_name, Py_EQ) != 1 || PyObject_RichCompareBool(value, own, Py_EQ) != 1)
            return 0;
    return 1;
}

/* Whether nothing that the stamps cannot see has changed either. */
static int is_fresh(const Shortcut *self, const State *state)
{
    PyObject *override = NULL, *flag = PyObject_GetAttr(self->snapshot, state->names[IS_CURRENT]);
    const int fresh = flag == Py_True && PyContextVar_Get(self->override, NULL, &override) == 0 &&
                      Py_IsNone(override) && PyObject_RichCompareBool(self->containers, self->copies, Py_EQ) == 1;
    Py_XDECREF(override);
    Py_XDECREF(flag);
    return fresh;
}

/* The list of a text's ids, cut and with its special tokens, or NULL. */
static PyObject *ids_of(const Shortcut *self, const State *state, PyObject *text)
{
    if (PyUnicode_GET_LENGTH(text) > self->longest_text ||
        (!Py_IsNone(self->bos) && PyUnicode_Tailmatch(text, self->bos, 0, PY_SSIZE_T_MAX, -1)))
        return NULL;
    PyObject *encoding = PyObject_CallMethodOneArg(self->engine, state->names[ENCODE], text);
    PyObject *ids = encoding ? PyObject_GetAttr(encoding, state->names[IDS]) : NULL;
    Py_XDECREF(encoding);
    const Py_ssize_t count = ids ? PyList_Size(ids) : 0, excess = count - self->room;
    const Py_ssize_t start = self->cut > 0 ? self->room : 0;
    if (count <= 0 || (excess > 0 && (!self->cut || PyList_SetSlice(ids, start, start + excess, NULL) < 0)) ||
        (PyTuple_GET_SIZE(self->before) && PyList_SetSlice(ids, 0, 0, self->before) < 0) ||
        (PyTuple_GET_SIZE(self->after) && PyList_SetSlice(ids, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, self->after) < 0))
        Py_CLEAR(ids);
    return ids;
}

/* One value of the result: the ids if `filler` is None, or else as many times `filler`. */
static PyObject *row_of(const Shortcut *self, PyObject *ids, PyObject *filler)
{
    const Py_ssize_t count = PyList_GET_SIZE(ids);
    if (Py_IsNone(self->new_array)) {
        PyObject *row = Py_IsNone(filler) ? Py_NewRef(ids) : PyList_New(count);
        for (Py_ssize_t i = 0; row && row != ids && i < count; i++)
            PyList_SET_ITEM(row, i, Py_NewRef(filler));
        return row;
    }
    Py_buffer view;
    PyObject *array = PyObject_CallFunction(self->new_array, "((in))", 1, count);
    if (!array || PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) < 0) {
        Py_XDECREF(array);
        return NULL;
    }
    for (Py_ssize_t i = 0; i < Py_MIN(count, view.len / (Py_ssize_t)sizeof(int64_t)); i++)
        ((int64_t *)view.buf)[i] = (int64_t)small_id(Py_IsNone(filler) ? PyList_GET_ITEM(ids, i) : filler);
    PyBuffer_Release(&view);
    if (!Py_IsNone(self->to_tensor))
        Py_SETREF(array, PyObject_CallOneArg(self->to_tensor, array));
    return array;
}

/* Sets an attribute, taking over the reference to its value, which may be NULL after a failure. */
static int give(PyObject *object, PyObject *name, PyObject *value)
{
    const int is_set = object && value && PyObject_SetAttr(object, name, value) == 0;
    Py_XDECREF(value);
    return is_set;
}

static PyObject *result_of(const Shortcut *self, const State *state, PyObject *ids, PyObject *backend, PyObject *text)
{
    PyObject *key, *filler, *data = PyDict_New();
    for (Py_ssize_t i = 0; data && PyDict_Next(self->fillers, &i, &key, &filler);) {
        PyObject *row = row_of(self, ids, filler);
        if (!row || PyDict_SetItem(data, key, row) < 0)
            Py_CLEAR(data);
        Py_XDECREF(row);
    }
    PyObject *lazy = data ? PyObject_CallNoArgs(self->lazy_class) : NULL;
    if (lazy && !give(lazy, state->names[SOURCE], PyTuple_Pack(3, self->plan, backend, text)))
        Py_CLEAR(lazy);
    PyObject *result =
        lazy ? PyBaseObject_Type.tp_new((PyTypeObject *)self->result_class, state->no_arguments, NULL) : NULL;
    if (!give(result, state->names[DATA], data))
        Py_CLEAR(result);
    if (!give(result, state->names[ENCODINGS], lazy) || !give(result, state->names[N_SEQUENCES], PyLong_FromLong(1)))
        Py_CLEAR(result);
    return result;
}

/* A new reference to the shortcut that is good for this call, if there is one. */
static Shortcut *find(const State *state, PyObject *tokenizer, PyObject *dict, PyObject *backend, PyObject *options)
{
    PyObject *backend_dict = dict_of(backend), *cache = NULL, *all = NULL;
    Shortcut *found = NULL;
    if (backend_dict && PyDict_GetItemRef(backend_dict, state->names[CACHE], &cache) == 1 && PyDict_Check(cache) &&
        PyDict_GetItemRef(cache, state->names[SHORTCUTS], &all) == 1 && PyTuple_Check(all))
        for (Py_ssize_t i = 0; !found && !PyErr_Occurred() && i < PyTuple_GET_SIZE(all); i++) {
            Shortcut *each = (Shortcut *)PyTuple_GET_ITEM(all, i);
            if (Py_IS_TYPE(each, state->shortcut_type) && is_current(&each->of_tokenizer, tokenizer, dict) &&
                is_current(&each->of_backend, backend, backend_dict) && has_options(each, options) &&
                is_fresh(each, state))
                found = (Shortcut *)Py_NewRef(each);
        }
    Py_XDECREF(all);
    Py_XDECREF(cache);
    Py_XDECREF(backend_dict);
    return found;
}

PyObject *take_shortcut(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
    if (count != 4 || !PyDict_Check(args[2]))
        return PyErr_Format(PyExc_TypeError, "take_shortcut takes a tokenizer, a text, a dict and a flag");
    const State *state = PyModule_GetState(module);
    PyObject *tokenizer = args[0], *text = args[1], *backend = NULL, *result = NULL;
    PyObject *dict = PyUnicode_CheckExact(text) ? dict_of(tokenizer) : NULL;
    const int has_backend = dict && PyDict_GetItemRef(dict, state->names[BACKEND], &backend) == 1;
    Shortcut *self = has_backend ? find(state, tokenizer, dict, backend, args[2]) : NULL;
    PyObject *ids = self ? ids_of(self, state, text) : NULL;
    if (ids && (PyList_GET_SIZE(ids) || Py_IsNone(self->new_array))) /* releases differ on an empty array's type */
        result = Py_IsTrue(args[3]) ? row_of(self, ids, Py_None) : result_of(self, state, ids, backend, text);
    if (!result && (!PyErr_Occurred() || PyErr_ExceptionMatches(PyExc_Exception))) {
        PyErr_Clear(); /* stock raises it again, in its own words */
        result = Py_NewRef(self ? Py_False : Py_None);
    }
    Py_XDECREF(ids);
    Py_XDECREF(self);
    Py_XDECREF(backend);
    Py_XDECREF(dict);
    return result;
}

static Stamp stamp(const State *state, PyObject *object)
{
    PyObject *dict = dict_of(object);
    const Stamp taken = dict ? take_stamp(&state->watchers, object, dict) : (Stamp){0};
    Py_XDECREF(dict);
    return taken;
}

static PyObject *shortcut_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(kwargs))
{
    PyObject *tokenizer, *backend, *recipe;
    if (!PyArg_ParseTuple(args, "OOO!", &tokenizer, &backend, &PyTuple_Type, &recipe))
        return NULL;
    Shortcut *self = (Shortcut *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->arguments = Py_NewRef(recipe);
    self->of_tokenizer = stamp(PyType_GetModuleState(type), tokenizer);
    self->of_backend = stamp(PyType_GetModuleState(type), backend);
    if (!PyArg_ParseTuple(recipe, "O!OOO!OOOOO!O!O!OOO!Onni", &PyDict_Type, &self->options, &self->containers,
                          &self->copies, &PyContextVar_Type, &self->override, &self->plan, &self->snapshot,
                          &self->engine, &self->bos, &PyTuple_Type, &self->before, &PyTuple_Type, &self->after,
                          &PyDict_Type, &self->fillers, &self->new_array, &self->to_tensor, &PyType_Type,
                          &self->result_class, &self->lazy_class, &self->longest_text, &self->room, &self->cut))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void shortcut_dealloc(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    Py_XDECREF(((Shortcut *)self)->arguments);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyType_Slot shortcut_slots[] = {{Py_tp_new, shortcut_new}, {Py_tp_dealloc, shortcut_dealloc}, {0, NULL}};

PyType_Spec shortcut_spec = {
    .name = "tokenizer_compat._native.Shortcut",
    .basicsize = sizeof(Shortcut),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = shortcut_slots,
};
